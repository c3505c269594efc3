// Formats that are refused by name. Their units and corners differ, and none is guessed at.
#include "absl/strings/match.h"
#include "client/cli/boxes/box_file.h"
#include "server/base/status.h"

namespace gridfill::boxes {
namespace {

struct OtherFormat {
  std::string_view mark;  // a text that its files hold; the first that is found counts
  std::string_view name;
  std::string_view conversion;
};

constexpr std::string_view kExport = "Export the project as COCO or YOLO";

constexpr OtherFormat kOtherFormats[] = {
    {"<annotations>", "CVAT's XML", kExport},
    {"<annotation", "Pascal VOC",
     "Write a CSV file with the columns file, xmin, ymin, xmax and ymax, and a row for each "
     "bndbox"},
    {"original_width", "a Label Studio export, in percentages", kExport},
    {"\"completed_by\"", "a Label Studio export, in percentages", kExport},
    {"\"imagePath\"", "LabelMe's JSON", "Convert it to COCO, as labelme2coco does"},
    {"\"shape_attributes\"", "a VGG Image Annotator project", "Export its annotations as COCO"},
    {"\"BoundingBox\"", "an Amazon Rekognition or Textract reply",
     "Write a YOLO line for each BoundingBox: 0, Left + Width / 2, Top + Height / 2, Width and "
     "Height"},
    {"\"boundingPoly\"", "a Google Cloud Vision reply",
     "Write a CSV file with the columns file, xmin, ymin, xmax and ymax, from the least and the "
     "greatest vertices of each boundingPoly"},
    {"\"faceRectangle\"", "an Azure Face reply",
     "Write a CSV file with the columns file, left, top, width and height, and a row for each "
     "faceRectangle"},
    {"detection_id", "Roboflow's predictions, whose x and y are a box's centre",
     "Write a CSV file with only the columns file, x, y, width and height, and take half the width "
     "from x and half the height from y"},
    {"\"x1\"", "a list of corners, as from Ultralytics' to_json",
     "Save YOLO labels with save_txt, or write a CSV file with the columns file, xmin, ymin, xmax "
     "and ymax"},
};

}  // namespace

absl::Status RefuseOtherFormats(const std::filesystem::path& path, std::string_view text) {
  for (const auto& [mark, name, conversion] : kOtherFormats) {
    if (!absl::StrContains(text, mark)) continue;
    return Invalid(path.string(), ": is not read, as it is ", name, ". ", conversion);
  }
  return absl::OkStatus();
}

}  // namespace gridfill::boxes
