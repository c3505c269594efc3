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
#include "gridfill/v1/gridfill.pb.h"

namespace gridfill::boxes {

struct Options {
  // Keeps only boxes of these classes, given by name or by number. Empty keeps all.
  std::vector<std::string> classes;
  // From 0 to 1. Keeps only boxes that score at least this.
  std::optional<double> min_score;
  // For a COCO results list, the annotation file whose "images" say which file each id is.
  std::filesystem::path coco_images;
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
};

// What is to be hidden in one image.
struct ImageBoxes {
  std::vector<Box> boxes;
  std::vector<std::vector<Point>> polygons;
  // The shapes are in fractions of the image, as YOLO's are, and not in pixels.
  bool in_fractions = false;
  // The image's size according to the box file.
  std::optional<ImageSize> stated_size;

  size_t count() const { return boxes.size() + polygons.size(); }
};

// Returns the boxes of each of `images`, in their order. The images are not opened: only their
// paths are matched to the names in the box file, so pass all images of the job at once.
//
// `path` is a COCO .json file, a YOLO .txt file or a folder of them, or else a CSV file.
// Fails if boxes match no image or several, or if a wanted class occurs nowhere.
absl::StatusOr<std::vector<ImageBoxes>> ReadBoxes(const std::filesystem::path& path,
                                                  std::span<const std::filesystem::path> images,
                                                  const Options& options = {});

// The shapes in pixels, with rectangles rounded outward. `size` is that of the image as the boxes
// see it, which is upright unless the step's coordinates are STORED.
//
// Boxes that are `in_fractions` need the size. For others it may be left out, and the caller then
// passes the size in the server's reply to CheckSize before it saves the result.
absl::StatusOr<v1::Regions> ToRegions(const ImageBoxes& boxes, std::optional<ImageSize> size);

// Fails if the box file states another size, as its boxes would then land in the wrong place.
absl::Status CheckSize(const ImageBoxes& boxes, ImageSize size);

}  // namespace gridfill::boxes
