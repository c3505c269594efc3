// Prints what client/cli/boxes reads: a JSON list with the Regions of each image, or else an error.
// Its one argument is a JSON object with path, images, size, classes, min_score, coco_images and
// yolo.
#include <iostream>
#include <nlohmann/json.hpp>

#include "absl/strings/str_join.h"
#include "client/cli/boxes/boxes.h"
#include "client/cli/boxes/regions.h"
#include "google/protobuf/json/json.h"
#include "server/base/status.h"

namespace gridfill::boxes {
namespace {

absl::Status Print(const nlohmann::json& job) {
  Options options = {.classes = job.value("classes", std::vector<std::string>()),
                     .coco_images = job.value("coco_images", "")};
  if (job.contains("min_score")) options.min_score = job["min_score"].get<double>();
  if (job.contains("yolo")) {
    options.yolo = job["yolo"] == "boxes" ? YoloShapes::kBoxes : YoloShapes::kPolygons;
  }
  const std::vector<std::filesystem::path> images = job["images"];
  ASSIGN_OR_RETURN(const Found found, ReadBoxes(job["path"].get<std::string>(), images, options));
  std::vector<std::string> printed;
  for (const ImageBoxes& boxes : found.images) {
    RETURN_IF_ERROR(CheckListed(boxes));
    RETURN_IF_ERROR(CheckSize(boxes, {job["size"][0], job["size"][1]}));
    const v1::Regions regions = ToRegions(boxes, v1::SHAPE_UNSPECIFIED);
    RETURN_IF_ERROR(google::protobuf::json::MessageToJsonString(regions, &printed.emplace_back()));
  }
  std::cout << "[" << absl::StrJoin(printed, ",") << "]\n";
  return absl::OkStatus();
}

}  // namespace
}  // namespace gridfill::boxes

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const absl::Status status = gridfill::boxes::Print(nlohmann::json::parse(argv[1]));
  std::cerr << status.message();
  return status.ok() ? 0 : 1;
}
