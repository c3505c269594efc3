// YOLO has a .txt file for each image. A line is a class, a box or a polygon, and perhaps a score.
#include <algorithm>
#include <cmath>
#include <string_view>
#include <system_error>
#include <utility>

#include "absl/strings/str_split.h"
#include "client/cli/boxes/box_file.h"
#include "client/cli/boxes/text.h"
#include "server/base/status.h"

namespace gridfill::boxes {
namespace {

namespace fs = std::filesystem;

std::vector<std::string_view> Words(std::string_view line) {
  return absl::StrSplit(line, absl::ByAnyChar(" \t"), absl::SkipEmpty());
}

// No value reaches 1,000, so a comma can only be a decimal one.
absl::StatusOr<Detection> ReadLine(const std::vector<std::string_view>& words, YoloShapes shapes,
                                   std::string place) {
  const double label = ParseEitherMark(words[0]).value_or(0);
  if (words.size() < 5 || label != std::floor(label)) {
    return Invalid(place, " must be a class and at least four numbers, with spaces between");
  }
  Detection detection = {.place = std::move(place), .label = std::string(words[0])};
  for (const std::string_view word : std::span(words).subspan(1)) {
    const std::optional<double> number = ParseEitherMark(word);
    if (!number) return Invalid(detection.place, " has '", word, "', which is not a number");
    detection.numbers.push_back(*number);
  }
  std::vector<double>& numbers = detection.numbers;
  if (numbers.size() > 5 && shapes == YoloShapes::kUnknown) {
    return Invalid(detection.place, " has more than a box and a score. Pass --yolo boxes if ",
                   "keypoints or a track id follow its box, or --yolo polygons if it is a polygon");
  }
  const bool ends_in_fraction = numbers.back() >= 0 && numbers.back() <= 1;
  // Nothing tells a score from what else may follow a box. With no score, a box is always hidden.
  if (shapes == YoloShapes::kBoxes && (numbers.size() > 5 || !ends_in_fraction)) numbers.resize(4);
  // Coordinates come in pairs, so an odd one out is the score.
  if (numbers.size() % 2 == 0) return detection;
  if (!ends_in_fraction) {
    return Invalid(detection.place, " ends in '", words.back(), "', which is no score in 0..1",
                   numbers.size() == 5 ? ". If it is a track id, pass --yolo boxes" : "");
  }
  // No detector reports a box that scores 0, so that is a track id.
  if (numbers.back() > 0) detection.score = numbers.back();
  numbers.pop_back();
  return detection;
}

// Labelling tools leave a classes.txt, with a name on each line. One that has boxes is an image's.
bool IsClassList(const fs::path& name, const std::vector<std::string_view>& lines) {
  return Folded(name.filename().string()) == "classes.txt" &&
         std::ranges::none_of(lines, [](std::string_view line) {
           const std::vector<std::string_view> words = Words(line);
           return words.size() >= 5 && ParseEitherMark(words.back());
         });
}

absl::Status ReadLabels(const fs::path& path, const fs::path& name, YoloShapes shapes,
                        BoxFile& file) {
  ASSIGN_OR_RETURN(const std::string text, ReadText(path));
  const std::vector<std::string_view> lines = absl::StrSplit(text, '\n');
  const bool is_class_list = IsClassList(name, lines);
  Entry entry = {.image_name = fs::path(name).replace_extension().string()};
  for (size_t i = 0; i < lines.size(); ++i) {
    const std::vector<std::string_view> words = Words(lines[i]);
    if (words.empty()) continue;
    if (is_class_list) {
      const auto listed = file.class_names.emplace(absl::StrCat(i), lines[i]).first;
      if (LabelKey(listed->second) == LabelKey(lines[i])) continue;
      return Invalid(path.string(), ": differs from another classes.txt in line ", i + 1);
    }
    ASSIGN_OR_RETURN(entry.detections.emplace_back(),
                     ReadLine(words, shapes, absl::StrCat(path.string(), ": line ", i + 1)));
  }
  if (!is_class_list) file.entries.push_back(std::move(entry));
  return absl::OkStatus();
}

absl::StatusOr<std::vector<fs::path>> FilesIn(const fs::path& folder, std::string_view extension) {
  std::vector<fs::path> paths;
  try {
    for (fs::recursive_directory_iterator item(folder); item != end(item); ++item) {
      const fs::path& path = item->path();
      if (path.filename().string().starts_with('.')) {
        item.disable_recursion_pending();
      } else if (item->is_symlink() && item->is_directory()) {
        return Invalid(path.string(), ": is a link to a folder, which is not followed");
      } else if (Folded(path.extension().string()) == extension) {
        // Reading a pipe would wait for ever.
        if (!item->is_regular_file()) return Invalid(path.string(), ": is not a regular file");
        paths.push_back(path);
      }
    }
  } catch (const fs::filesystem_error& error) {
    return absl::ErrnoToStatus(error.code().value(), "cannot read all of " + folder.string());
  }
  std::ranges::sort(paths);
  return paths;
}

// Other tools also write a file for each image.
absl::Status RefuseFolderOfOtherFormat(const fs::path& folder) {
  for (const std::string_view extension : {".xml", ".json"}) {
    ASSIGN_OR_RETURN(const std::vector<fs::path> paths, FilesIn(folder, extension));
    if (paths.empty()) continue;
    RETURN_IF_ERROR(RefuseOtherFormats(paths.front(), ReadText(paths.front()).value_or("")));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<BoxFile> ReadYolo(const fs::path& path, YoloShapes shapes) {
  BoxFile file = {.is_yolo = true};
  if (std::error_code ignored; !fs::is_directory(path, ignored)) {
    RETURN_IF_ERROR(ReadLabels(path, path.filename(), shapes, file));
  } else {
    ASSIGN_OR_RETURN(const std::vector<fs::path> paths, FilesIn(path, ".txt"));
    for (const fs::path& labels : paths) {
      RETURN_IF_ERROR(ReadLabels(labels, labels.lexically_relative(path), shapes, file));
    }
    if (file.entries.empty()) RETURN_IF_ERROR(RefuseFolderOfOtherFormat(path));
  }
  if (file.entries.empty()) return Invalid(path.string(), ": holds no YOLO .txt file for an image");
  return file;
}

}  // namespace gridfill::boxes
