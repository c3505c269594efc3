#include "client/cli/blur_files.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "client/cli/files.h"

namespace gridfill {
namespace {

namespace fs = std::filesystem;

std::string Extension(const fs::path& path) {
  return absl::AsciiStrToLower(path.extension().string());
}

v1::ImageFormat OutputFormat(const std::string& extension) {
  if (extension == ".jpg" || extension == ".jpeg" || extension == ".jpe" || extension == ".jfif") {
    return v1::IMAGE_FORMAT_JPEG;
  }
  if (extension == ".png") return v1::IMAGE_FORMAT_PNG;
  return extension == ".webp" ? v1::IMAGE_FORMAT_WEBP : v1::IMAGE_FORMAT_UNSPECIFIED;
}

// HEIC is among them, so that a folder of phone photos is refused aloud rather than passed over.
bool LooksLikeImage(const fs::path& path) {
  static const std::set<std::string> others = {".tif",  ".tiff", ".bmp",  ".gif",
                                               ".avif", ".mpo",  ".heic", ".heif"};
  return OutputFormat(Extension(path)) != v1::IMAGE_FORMAT_UNSPECIFIED ||
         others.contains(Extension(path));
}

BlurFile IntoFolder(const fs::path& input, fs::path output, const std::string& format) {
  const v1::ImageFormat own = OutputFormat(Extension(input));
  v1::ImageFormat wanted = format.empty() ? own : OutputFormat("." + format);
  if (wanted == v1::IMAGE_FORMAT_UNSPECIFIED) wanted = v1::IMAGE_FORMAT_PNG;
  if (wanted != own) output.replace_extension(format.empty() ? "png" : format);
  return {input, std::move(output), wanted};
}

// Passes over hidden names, and the output folder if it lies within.
absl::Status AddFolder(const fs::path& folder, const fs::path& output, const std::string& format,
                       BlurFiles& list) {
  std::set<fs::path> images, links;
  std::error_code error;
  for (fs::recursive_directory_iterator at(folder, error), end; !error && at != end;
       at.increment(error)) {
    std::error_code ignored;
    if (at->path().filename().string().starts_with('.') || IsSameFile(*at, output)) {
      at.disable_recursion_pending();
    } else if (at->is_directory(ignored)) {
      if (at->is_symlink(ignored)) links.insert(*at);
    } else if (LooksLikeImage(*at)) {
      images.insert(*at);
    }
  }
  if (error) return absl::ErrnoToStatus(error.value(), "cannot list " + folder.string());
  if (images.empty() && links.empty()) {
    return absl::NotFoundError("there are no images in " + folder.string());
  }
  list.linked_folders.insert(list.linked_folders.end(), links.begin(), links.end());
  for (const fs::path& image : images) {
    list.files.push_back(IntoFolder(image, output / image.lexically_relative(folder), format));
  }
  return absl::OkStatus();
}

void RefuseClashes(const BlurArguments& arguments, bool into_folder, std::vector<BlurFile>& files) {
  std::map<FileIdentity, fs::path> inputs;
  for (const BlurFile& file : files) {
    if (const auto identity = Identity(file.input)) inputs.emplace(*identity, file.input);
  }
  if (const auto identity = Identity(arguments.mask)) inputs.emplace(*identity, arguments.mask);
  std::map<fs::path, fs::path> writers;
  for (BlurFile& file : files) {
    const auto identity = Identity(file.output);
    const bool is_input = identity && inputs.contains(*identity);
    const bool renamed_in_place =
        into_folder && file.input.filename() != file.output.filename() &&
        IsSameFile(fs::absolute(file.input).parent_path(), fs::absolute(file.output).parent_path());
    if (renamed_in_place) {
      // It could replace a picture that was never named, and would leave the original beside it.
      file.refusal =
          absl::AlreadyExistsError("its result changes format, so it needs another folder");
    } else if (is_input && identity != Identity(file.input)) {
      file.refusal = absl::AlreadyExistsError("its output would replace another input, " +
                                              inputs[*identity].string());
    } else if (is_input && !arguments.overwrite_input) {
      file.refusal = absl::AlreadyExistsError(
          "its output would replace it; pass --overwrite-input to allow that");
    } else if (const auto [first, added] =
                   writers.emplace(file.output.lexically_normal(), file.input);
               !added) {
      file.refusal = absl::AlreadyExistsError(absl::StrCat(
          "its output ", file.output.string(), " is also that of ", first->second.string()));
    }
  }
}

}  // namespace

absl::StatusOr<BlurFiles> ListBlurFiles(const BlurArguments& arguments) {
  std::error_code ignored;
  const fs::path output = arguments.paths.back();
  const std::vector<fs::path> inputs(arguments.paths.begin(), arguments.paths.end() - 1);
  const bool to_folder = fs::is_directory(output, ignored) || !output.has_filename();
  BlurFiles list = {.into_folder =
                        to_folder || inputs.size() > 1 || fs::is_directory(inputs[0], ignored)};
  if (list.into_folder && !to_folder && (fs::exists(output, ignored) || LooksLikeImage(output))) {
    return absl::InvalidArgumentError(
        "for several images the last path must be a folder, and not " + output.string());
  }
  for (const fs::path& input : inputs) {
    if (!list.into_folder) {
      const v1::ImageFormat format =
          OutputFormat(arguments.format.empty() ? Extension(output) : "." + arguments.format);
      if (format == v1::IMAGE_FORMAT_UNSPECIFIED) {
        return absl::InvalidArgumentError(
            output.string() + " must end in .jpg, .png or .webp, or --format must say which");
      }
      list.files.push_back({input, output, format});
    } else if (!fs::is_directory(input, ignored)) {
      list.files.push_back(IntoFolder(input, output / input.filename(), arguments.format));
    } else if (absl::Status status = AddFolder(input, output, arguments.format, list);
               !status.ok()) {
      return status;
    }
  }
  std::erase_if(list.linked_folders, [&](const fs::path& link) {
    return std::ranges::any_of(inputs,
                               [&](const fs::path& input) { return IsSameFile(link, input); });
  });
  RefuseClashes(arguments, list.into_folder, list.files);
  return list;
}

}  // namespace gridfill
