// A COCO annotation file has tables of images, categories and annotations. A results list has only
// the annotations, and takes the other tables from an annotation file.
#include <nlohmann/json.hpp>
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

absl::StatusOr<Json> ReadJson(const fs::path& path) {
  ASSIGN_OR_RETURN(const std::string text, ReadText(path));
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

// Adds its box, which covers its segments too. One without a box adds their polygons.
absl::Status AddAnnotation(const Json& annotation, const std::string& place, Entry& entry) {
  const Json& score = Member(annotation, "score");
  Detection detection = {place, Text(Member(annotation, "category_id")), ParseNumber(Text(score))};
  if (!score.is_null() && !detection.score) return Invalid(place, ".score is not a number");
  if (const Json& box = Member(annotation, "bbox"); !box.empty()) {
    detection.numbers = Numbers(box);
    if (detection.numbers.size() != 4) return Invalid(place, ".bbox is not four numbers");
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

absl::StatusOr<BoxFile> Join(const Json& annotations, const std::string& annotations_place,
                             const Json& tables, const std::string& tables_path) {
  const Json& images = Member(tables, "images");
  if (!images.is_array()) return Invalid(tables_path, ": has no list of \"images\"");
  BoxFile file;
  absl::flat_hash_map<std::string, size_t> entry_of_id;
  for (size_t i = 0; i < images.size(); ++i) {
    const std::string id = Id(Member(images[i], "id"));
    const std::string name = Text(Member(images[i], "file_name"));
    if (id.empty() || name.empty()) {
      return Invalid(tables_path, ": images[", i, "] needs an id and a file_name");
    }
    if (!entry_of_id.emplace(id, i).second) {
      return Invalid(tables_path, ": two images have the id '", id, "'");
    }
    file.entries.push_back({name, StatedSize(ParseNumber(Text(Member(images[i], "width"))),
                                             ParseNumber(Text(Member(images[i], "height"))))});
  }
  if (const Json& categories = Member(tables, "categories"); categories.is_array()) {
    for (const Json& category : categories) {
      const std::string id = Id(Member(category, "id"));
      const std::string name = Text(Member(category, "name"));
      if (file.class_names.emplace(id, name).first->second != name) {
        return Invalid(tables_path, ": two categories have the id '", id, "'");
      }
    }
  }
  for (size_t i = 0; i < annotations.size(); ++i) {
    const std::string place = absl::StrCat(annotations_place, "[", i, "]");
    const std::string id = Id(Member(annotations[i], "image_id"));
    const auto found = entry_of_id.find(id);
    if (found == entry_of_id.end()) {
      return Invalid(place, " has the image_id '", id, "', which is not among the \"images\"");
    }
    RETURN_IF_ERROR(AddAnnotation(annotations[i], place, file.entries[found->second]));
  }
  return file;
}

}  // namespace

absl::StatusOr<BoxFile> ReadCoco(const fs::path& path, const fs::path& images_path) {
  ASSIGN_OR_RETURN(const Json root, ReadJson(path));
  const Json& annotations = root.is_array() ? root : Member(root, "annotations");
  if (!annotations.is_array()) return Invalid(path.string(), ": has no list of \"annotations\"");
  const std::string place = path.string() + (root.is_array() ? ": results" : ": annotations");
  if (!images_path.empty()) {
    ASSIGN_OR_RETURN(const Json tables, ReadJson(images_path));
    return Join(annotations, place, tables, images_path.string());
  }
  if (root.is_array()) {
    return Invalid(path.string(), ": is a COCO results list, which names no files. Also give the ",
                   "annotation file that lists the images");
  }
  return Join(annotations, place, root, path.string());
}

}  // namespace gridfill::boxes
