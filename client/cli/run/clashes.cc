#include "client/cli/run/clashes.h"

#include <algorithm>
#include <map>
#include <set>

#include "absl/strings/str_cat.h"
#include "client/cli/files.h"

namespace gridfill {
namespace {

namespace fs = std::filesystem;

// One spelling for all the paths that lead to a place, whether or not a file is there yet.
fs::path Resolved(const fs::path& path) {
  std::error_code error;
  const fs::path resolved = fs::weakly_canonical("." / path, error);
  return error ? path : resolved;
}

class ClashFinder {
 public:
  ClashFinder(const RunArguments& arguments, const FileList& list)
      : overwrite_input_(arguments.overwrite_input), into_folders_(list.into_folders) {
    const auto add_input = [&](const fs::path& path) {
      if (const auto identity = Identity(path)) inputs_.emplace(*identity, path);
    };
    for (const ImageFile& file : list.images) add_input(file.input);
    std::ranges::for_each(arguments.other_inputs, add_input);
    for (const std::string& input : arguments.inputs) {
      if (std::error_code error; fs::is_directory(input, error)) {
        input_folders_.insert(Resolved(input));
      }
    }
  }

  absl::Status Check(const fs::path& input, OutputFile& output) {
    const std::optional<FileIdentity> identity = Identity(output.path);
    const fs::path place = Resolved(output.path);
    // Another run may replace the file between two looks, which changes its identity but not its
    // place.
    output.replaces_input = identity && (identity == Identity(input) || place == Resolved(input));
    output.in_input_folder = IsInInputFolder(place);
    std::error_code ignored;
    if (into_folders_ && identity && !fs::is_regular_file(output.path, ignored)) {
      return Clash("its output ", output.path.string(), " is not a regular file");
    }
    if (into_folders_ && input.filename() != output.path.filename() &&
        IsSameFile(("." / input).parent_path(), ("." / output.path).parent_path())) {
      // It could replace a picture that was never named, and would leave the original beside it.
      return Clash("its result changes format, so it needs another folder");
    }
    if (identity && !output.replaces_input && inputs_.contains(*identity)) {
      return Clash("its output would replace another input, ", inputs_[*identity].string());
    }
    if (output.replaces_input && !overwrite_input_) {
      return Clash("its output would replace it; pass --overwrite-input to allow that");
    }
    const auto [first, added] = writers_.emplace(place, input);
    if (added) return absl::OkStatus();
    if (first->second == input) return Clash("two outputs would go to ", output.path.string());
    return Clash("its output ", output.path.string(), " is also that of ", first->second.string());
  }

 private:
  template <typename... Parts>
  static absl::Status Clash(const Parts&... parts) {
    return absl::AlreadyExistsError(absl::StrCat(parts...));
  }

  bool IsInInputFolder(fs::path place) const {
    while (place.has_relative_path()) {
      place = place.parent_path();
      if (input_folders_.contains(place)) return true;
    }
    return false;
  }

  const bool overwrite_input_;
  const bool into_folders_;
  std::map<FileIdentity, fs::path> inputs_;
  std::set<fs::path> input_folders_;
  std::map<fs::path, fs::path> writers_;  // from each output so far to its input
};

}  // namespace

void RefuseClashes(const RunArguments& arguments, FileList& list) {
  ClashFinder finder(arguments, list);
  for (ImageFile& file : list.images) {
    for (OutputFile& output : file.outputs) file.refusal.Update(finder.Check(file.input, output));
  }
}

}  // namespace gridfill
