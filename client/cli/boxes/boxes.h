// Reads a detector's boxes for a set of images, from COCO, YOLO or CSV files. docs/redaction.md
// gives the rules. The Python client's gridfill/_boxes follows them too, file for file.
//
// Messages quote the user's files as they are, so escape them before they reach a terminal.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace gridfill::boxes {

// What a YOLO line holds that has more than a class, four numbers and a score.
enum class YoloShapes {
  kUnknown,  // such a line is an error
  kBoxes,    // a box, and then keypoints or a track id
  kPolygons,
};

struct Options {
  // Keeps only boxes of these classes, given by name or by number. Empty keeps all.
  std::vector<std::string> classes;
  // From 0 to 1. Keeps only boxes that score at least this.
  std::optional<double> min_score;
  // For a COCO results list, the annotation file whose "images" say which file each id is.
  std::filesystem::path coco_images;
  YoloShapes yolo = YoloShapes::kUnknown;
};

struct ImageSize {
  int width = 0;
  int height = 0;

  bool operator==(const ImageSize&) const = default;
};

struct Point {
  double x = 0;
  double y = 0;
};

struct Box {
  Point top_left;
  Point bottom_right;
  // Where it stands, for messages, such as "faces.csv: line 3".
  std::string place;
};

struct Polygon {
  std::vector<Point> points;
  std::string place;
};

// What is to be hidden in one image.
struct ImageBoxes {
  std::vector<Box> boxes;
  std::vector<Polygon> polygons;
  // The shapes are in fractions of the image, as YOLO's are, and not in pixels.
  bool in_fractions = false;
  // The image's size according to the box file.
  std::optional<ImageSize> stated_size;
  // The box file lists the images that were searched, and this is not one of them.
  bool is_unlisted = false;

  size_t count() const { return boxes.size() + polygons.size(); }
};

// How many detections each option ruled out.
struct Dropped {
  size_t by_class = 0;
  size_t by_score = 0;
};

struct Found {
  std::vector<ImageBoxes> images;
  Dropped dropped;
};

// Returns the boxes of each of `images`, in their order. The images are not opened: only their
// paths are matched to the names in the box file, so pass all images of the job at once.
//
// `path` is a COCO .json file, a YOLO .txt file or a folder of them, or else a CSV file.
// Fails if boxes match no image or several, or if a wanted class occurs nowhere.
absl::StatusOr<Found> ReadBoxes(const std::filesystem::path& path,
                                std::span<const std::filesystem::path> images,
                                const Options& options = {});

}  // namespace gridfill::boxes
