// A COCO annotation file has tables of images, categories and annotations. A results list has only
// the annotations. Each names its own file, or the other tables come from an annotation file.
#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <numbers>
#include <set>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "client/cli/boxes/box_file.h"
#include "client/cli/boxes/text.h"
#include "server/base/status.h"

namespace gridfill::boxes {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr char kNeedsImages[] =
    ". If this is a COCO results list, also give the annotation file that lists the images";

absl::StatusOr<Json> ParseJson(const fs::path& path, const std::string& text) {
  try {
    return Json::parse(text);
  } catch (const Json::exception& error) {
    const std::string_view why = error.what();  // starts with the library's code, in brackets
    return Invalid(path.string(), ": is not valid JSON:", why.substr(why.find(']') + 1));
  }
}

// Null if there is none.
const Json& Member(const Json& object, std::string_view key) {
  static const Json null;
  const auto found = object.find(key);
  return found == object.end() ? null : *found;
}

// Tools write ids and numbers both with quotes and without. Empty for any other type.
std::string Text(const Json& value) {
  if (value.is_string()) return value.get<std::string>();
  return value.is_number() ? value.dump() : "";
}

// Ids may be names, in which letter case counts.
std::string Id(const Json& value) {
  const std::string text = Text(value);
  return ParseNumber(text) ? LabelKey(text) : text;
}

// Empty unless `list` is a list of numbers.
std::vector<double> Numbers(const Json& list) {
  std::vector<double> numbers;
  if (!list.is_array()) return numbers;
  for (const Json& item : list) {
    const std::optional<double> number = ParseNumber(Text(item));
    if (!number) return {};
    numbers.push_back(*number);
  }
  return numbers;
}

// CVAT turns a box clockwise about its centre. Other tools' angles have other units and centres.
absl::StatusOr<double> RotationDegrees(const Json& annotation, const std::string& place) {
  for (const char* key : {"rotation", "angle"}) {
    const Json& angle = Member(annotation, key);
    if (angle.is_null() || ParseNumber(Text(angle)) == 0) continue;
    return Invalid(place, ".", key, " is not read. Give a turned box as a polygon, with no bbox");
  }
  const Json& rotation = Member(Member(annotation, "attributes"), "rotation");
  if (rotation.is_null()) return 0;
  if (const std::optional<double> degrees = ParseNumber(Text(rotation))) return *degrees;
  return Invalid(place, ".attributes.rotation is not a number");
}

// The x and y of each corner.
std::vector<double> Turned(const std::vector<double>& box, double degrees) {
  const double sine = std::sin(degrees * std::numbers::pi / 180);
  const double cosine = std::cos(degrees * std::numbers::pi / 180);
  std::vector<double> corners;
  for (const Point side : {Point{-1, -1}, Point{1, -1}, Point{1, 1}, Point{-1, 1}}) {
    const double x = side.x * box[2] / 2, y = side.y * box[3] / 2;
    corners.push_back(box[0] + box[2] / 2 + x * cosine - y * sine);
    corners.push_back(box[1] + box[3] / 2 + x * sine + y * cosine);
  }
  return corners;
}

// Adds its box, which covers its segments too. One without a box adds their polygons.
absl::Status AddAnnotation(const Json& annotation, const std::string& place, Entry& entry) {
  const Json& score = Member(annotation, "score");
  Detection detection = {place, Text(Member(annotation, "category_id")), ParseNumber(Text(score))};
  if (!score.is_null() && !detection.score) return Invalid(place, ".score is not a number");
  if (const Json& box = Member(annotation, "bbox"); !box.empty()) {
    detection.numbers = Numbers(box);
    if (detection.numbers.size() != 4) return Invalid(place, ".bbox is not four numbers");
    ASSIGN_OR_RETURN(const double degrees, RotationDegrees(annotation, place));
    // A box of no area stays a box, to be refused as one.
    if (degrees != 0 && std::min(detection.numbers[2], detection.numbers[3]) > 0) {
      detection.numbers = Turned(detection.numbers, degrees);
    }
    entry.detections.push_back(std::move(detection));
    return absl::OkStatus();
  }
  const Json& polygons = Member(annotation, "segmentation");
  if (!polygons.is_array() || polygons.empty()) return Invalid(place, " has no bbox or polygon");
  for (const Json& polygon : polygons) {
    detection.numbers = Numbers(polygon);
    if (detection.numbers.size() < 6 || detection.numbers.size() % 2 == 1) {
      return Invalid(place, ".segmentation is not polygons of at least three points");
    }
    entry.detections.push_back(detection);
  }
  return absl::OkStatus();
}

class Reader {
 public:
  absl::Status ReadTables(const Json& tables, const std::string& path) {
    const Json& images = Member(tables, "images");
    if (!images.is_array()) return Invalid(path, ": has no list of \"images\"");
    file_.lists_images = true;
    for (size_t i = 0; i < images.size(); ++i) {
      const std::string id = Id(Member(images[i], "id"));
      const std::string name = Text(Member(images[i], "file_name"));
      if (id.empty() || name.empty()) {
        return Invalid(path, ": images[", i, "] needs an id and a file_name");
      }
      if (!entry_of_id_.emplace(id, i).second) {
        return Invalid(path, ": two images have the id '", id, "'");
      }
      entry_of_name_.emplace(name, i);
      file_.entries.push_back({name, StatedSize(ParseNumber(Text(Member(images[i], "width"))),
                                                ParseNumber(Text(Member(images[i], "height"))))});
    }
    const Json& categories = Member(tables, "categories");
    if (!categories.is_array()) return absl::OkStatus();
    for (const Json& category : categories) {
      const std::string id = Id(Member(category, "id"));
      const std::string name = Text(Member(category, "name"));
      if (file_.class_names.emplace(id, name).first->second != name) {
        return Invalid(path, ": two categories have the id '", id, "'");
      }
    }
    return absl::OkStatus();
  }

  absl::StatusOr<BoxFile> ReadAnnotations(const Json& list, const std::string& path,
                                          bool are_results) && {
    std::set<std::string> classes;
    for (size_t i = 0; i < list.size(); ++i) {
      const std::string place =
          absl::StrCat(path, are_results ? ": results[" : ": annotations[", i, "]");
      // Ultralytics makes up a result's image_id from its name, and it may be another image's id.
      const std::string name = are_results ? Text(Member(list[i], "file_name")) : "";
      ASSIGN_OR_RETURN(const size_t entry,
                       name.empty() ? EntryOfId(list[i], place) : EntryOfName(name));
      RETURN_IF_ERROR(AddAnnotation(list[i], place, file_.entries[entry]));
      classes.insert(Id(Member(list[i], "category_id")));
    }
    classes.erase("");
    if (are_results && MayBeShifted(classes)) {
      file_.class_names.clear();
      file_.doubts_class_names = true;
    }
    return std::move(file_);
  }

 private:
  absl::StatusOr<size_t> EntryOfId(const Json& annotation, const std::string& place) const {
    if (!file_.lists_images) return Invalid(place, " has no file_name", kNeedsImages);
    const std::string id = Id(Member(annotation, "image_id"));
    if (const auto found = entry_of_id_.find(id); found != entry_of_id_.end()) return found->second;
    return Invalid(place, " has the image_id '", id, "', which is not among the \"images\"");
  }

  size_t EntryOfName(const std::string& name) {
    const auto [found, added] = entry_of_name_.emplace(name, file_.entries.size());
    if (added) file_.entries.push_back({name});
    return found->second;
  }

  // Whether the results may count their classes from 1 and the table from 0, or the reverse.
  bool MayBeShifted(const std::set<std::string>& classes) const {
    const auto is_listed = [&](const std::string& id) { return file_.class_names.contains(id); };
    if (file_.class_names.empty()) return false;
    return !std::ranges::all_of(classes, is_listed) || (is_listed("0") && !classes.contains("0"));
  }

  BoxFile file_;
  absl::flat_hash_map<std::string, size_t> entry_of_id_;
  absl::flat_hash_map<std::string, size_t> entry_of_name_;
};

bool IsCoco(const Json& annotations) {
  return annotations.is_array() && (annotations.empty() || annotations[0].contains("image_id") ||
                                    annotations[0].contains("file_name"));
}

}  // namespace

absl::StatusOr<BoxFile> ReadCoco(const fs::path& path, const fs::path& images_path) {
  ASSIGN_OR_RETURN(const std::string text, ReadText(path));
  ASSIGN_OR_RETURN(const Json root, ParseJson(path, text));
  const bool is_results = root.is_array();
  const Json& annotations = is_results ? root : Member(root, "annotations");
  if (!IsCoco(annotations)) RETURN_IF_ERROR(RefuseOtherFormats(path, text));
  if (!annotations.is_array()) return Invalid(path.string(), ": has no list of \"annotations\"");
  Reader reader;
  if (!images_path.empty()) {
    ASSIGN_OR_RETURN(const std::string tables_text, ReadText(images_path));
    ASSIGN_OR_RETURN(const Json tables, ParseJson(images_path, tables_text));
    RETURN_IF_ERROR(reader.ReadTables(tables, images_path.string()));
  } else if (!is_results) {
    RETURN_IF_ERROR(reader.ReadTables(root, path.string()));
  } else if (root.empty()) {
    return Invalid(path.string(), ": names no image", kNeedsImages);
  }
  return std::move(reader).ReadAnnotations(annotations, path.string(), is_results);
}

}  // namespace gridfill::boxes
