#include "client/cli/run/file_list.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <set>
#include <utility>

#include "client/cli/files.h"
#include "client/cli/run/clashes.h"
#include "client/cli/run/image_formats.h"
#include "client/cli/run/journal.h"
#include "server/base/status.h"

namespace gridfill {
namespace {

namespace fs = std::filesystem;

// Protobuf's limit is 2 GiB a message, and the request needs some of that.
constexpr int64_t kMaxFileBytes = 2'000'000'000;

bool IsFolder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

// The format of a regular file's content, or nothing if it is not an image.
absl::StatusOr<std::string_view> Sniff(const fs::path& path) {
  const absl::StatusOr<std::string> start = ReadFile(path, kSignatureBytes);
  if (!start.ok()) return start.status();
  return FormatOfContent(*start);
}

OutputFile InFolder(const Target& target, const fs::path& name, std::string_view content) {
  const std::string extension = Extension(name);
  const bool named_as_image = IsImageExtension(extension);
  // Phones export JPEGs under the name .heic, and those must not become PNGs.
  const bool content_decides =
      OutputFormat(extension) == v1::IMAGE_FORMAT_UNSPECIFIED ||
      (target.preserve && OutputFormat(content) != v1::IMAGE_FORMAT_UNSPECIFIED);
  const v1::ImageFormat own = OutputFormat(content_decides ? content : extension);
  fs::path path = target.path / name;
  const bool stays = target.format.empty() || OutputFormat(target.format) == own;
  if (stays && own != v1::IMAGE_FORMAT_UNSPECIFIED) return {path, own};
  const std::string_view fallback = content == "heic" ? "jpg" : "png";
  const std::string format(target.format.empty() ? fallback : target.format);
  if (named_as_image) path.replace_extension();
  return {path += "." + format, OutputFormat(format)};
}

class Lister {
 public:
  explicit Lister(const RunArguments& arguments) : arguments_(arguments) {}

  absl::StatusOr<FileList> List() && {
    for (const Target& target : arguments_.targets) {
      RETURN_IF_ERROR(AddTarget(target));
    }
    list_.into_folders = list_.output_folders.size() == arguments_.targets.size();
    for (const fs::path input : arguments_.inputs) {
      if (!IsFolder(input)) {
        AddFile(input, input.filename(), /*named_by_user=*/true);
        continue;
      }
      list_.folder_permissions &= PermissionsFrom(input);
      const size_t found_before = list_.images.size() + failures_;
      AddFolder(input, "");
      if (list_.images.size() + failures_ == found_before) {
        return absl::NotFoundError("there are no images in " + input.string());
      }
    }
    RefuseClashes(arguments_, list_);
    return std::move(list_);
  }

 private:
  absl::Status AddTarget(const Target& target) {
    const fs::path path = target.path;
    if (path.empty()) return absl::InvalidArgumentError("the output's path is empty");
    const bool several = arguments_.inputs.size() > 1 || IsFolder(arguments_.inputs.front());
    const bool is_folder = IsFolder(path) || !path.has_filename();
    if (several && !is_folder && (Identity(path) || IsImageExtension(Extension(path)))) {
      return absl::InvalidArgumentError("for several images the output must be a folder, and not " +
                                        target.path);
    }
    if (several || is_folder) {
      list_.output_folders.push_back(path);
    } else if (FormatOfFile(target) == v1::IMAGE_FORMAT_UNSPECIFIED) {
      return absl::InvalidArgumentError(
          target.path +
          " must end in .jpg, .png, .webp, .gif or .avif, or --format must say which");
    }
    return absl::OkStatus();
  }

  static v1::ImageFormat FormatOfFile(const Target& target) {
    return OutputFormat(target.format.empty() ? Extension(target.path) : target.format);
  }

  void AddFolder(const fs::path& folder, const fs::path& name) {
    std::set<fs::path> paths;
    std::error_code error;
    for (fs::directory_iterator at(folder, error), end; !error && at != end; at.increment(error)) {
      paths.insert(at->path());
    }
    if (error) Fail(folder, "cannot list it: " + error.message());
    for (const fs::path& path : paths) {
      const auto is_this = [&](const fs::path& other) { return IsSameFile(path, other); };
      if (path.filename() == kJournalName) continue;
      if (path.filename().string().starts_with('.')) {
        PassOver(path, "hidden");
      } else if (!IsFolder(path)) {
        AddFile(path, name / path.filename(), /*named_by_user=*/false);
      } else if (std::ranges::any_of(list_.output_folders, is_this)) {
        PassOver(path, "the output folder");
      } else if (!fs::is_symlink(path, error)) {
        AddFolder(path, name / path.filename());
      } else if (std::ranges::none_of(arguments_.inputs, is_this)) {
        // A link may lead anywhere, and a run may overwrite what it finds.
        Fail(path, "it is a link to a folder; name it as an input to read it");
      }
    }
  }

  // A file with an image's name is sent whatever it holds, so that a damaged one is reported.
  void AddFile(const fs::path& path, const fs::path& name, bool named_by_user) {
    std::error_code error;
    const fs::file_status kind = fs::status(path, error);
    const absl::StatusOr<std::string_view> content =
        fs::is_regular_file(kind) ? Sniff(path) : std::string_view();
    if (!named_by_user && !IsImageExtension(Extension(path))) {
      if (IsCameraRawExtension(Extension(path))) return PassOver(path, "camera raw");
      if (!fs::status_known(kind)) return Fail(path, "cannot read it: " + error.message());
      if (!content.ok()) return Fail(path, "cannot read it to see whether it is an image");
      if (content->empty()) return PassOver(path, "not an image");
    }

    ImageFile& file = list_.images.emplace_back(ImageFile{path, name});
    for (const Target& target : arguments_.targets) {
      const bool is_folder = std::ranges::count(list_.output_folders, fs::path(target.path)) > 0;
      file.outputs.push_back(is_folder ? InFolder(target, name, content.value_or(""))
                                       : OutputFile{target.path, FormatOfFile(target)});
    }
    if (fs::is_regular_file(kind)) file.size_bytes = fs::file_size(path, error);
    if (file.size_bytes > kMaxFileBytes) {
      file.refusal = absl::InvalidArgumentError("it is too large for one message");
    }
    // Reading a pipe may wait for ever, so one is read only as the sole input.
    if (fs::is_other(kind) && !(named_by_user && arguments_.inputs.size() == 1)) {
      file.refusal = absl::InvalidArgumentError("it is not a regular file");
    }
  }

  void PassOver(const fs::path& path, const char* reason) {
    list_.others.push_back({path, reason});
  }

  void Fail(const fs::path& path, std::string reason) {
    list_.others.push_back({path, std::move(reason), /*is_failure=*/true});
    ++failures_;
  }

  const RunArguments& arguments_;
  FileList list_;
  size_t failures_ = 0;
};

}  // namespace

absl::StatusOr<FileList> ListFiles(const RunArguments& arguments) {
  return Lister(arguments).List();
}

absl::Status MakeOutputFolders(const FileList& list) {
  for (const fs::path& folder : list.output_folders) {
    if (absl::Status made = MakeFolder(folder, list.folder_permissions); !made.ok()) return made;
    if (access(folder.c_str(), W_OK) != 0) {
      return absl::ErrnoToStatus(errno, "cannot write to the folder " + folder.string());
    }
  }
  return absl::OkStatus();
}

}  // namespace gridfill
