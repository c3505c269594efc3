// What a box file says, whatever its format, and the reader of each format.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cli/boxes/boxes.h"

namespace gridfill::boxes {

struct Detection {
  // Where it stands, for messages, such as "faces.csv: line 3".
  std::string place;
  // The class's name or number, or empty.
  std::string label;
  std::optional<double> score;
  // A box's four numbers in the format's own order, or x and y for each point of a polygon.
  std::vector<double> numbers;
};

// Detections in one image. Several entries may name the same image.
struct Entry {
  std::string image_name;
  std::optional<ImageSize> stated_size;
  std::vector<Detection> detections;
};

struct BoxFile {
  std::vector<Entry> entries;
  // The name of each class number, if the file has such a table.
  std::map<std::string, std::string> class_names;
  // YOLO gives centre and size in fractions of the image. The others give corner and size in
  // pixels.
  bool is_yolo = false;
  // Every image that was searched has an entry, whether or not anything was found in it.
  bool lists_images = false;
  // The file has a table of classes, but its detections seem to be numbered in another way.
  bool doubts_class_names = false;
};

// Their errors name the path.
absl::StatusOr<BoxFile> ReadCoco(const std::filesystem::path& path,
                                 const std::filesystem::path& images_path);
absl::StatusOr<BoxFile> ReadCsv(const std::filesystem::path& path);
absl::StatusOr<BoxFile> ReadYolo(const std::filesystem::path& path, YoloShapes shapes);

// For a file that its reader cannot take. Fails if its text is that of a format that is known but
// not read, and says how to convert it.
absl::Status RefuseOtherFormats(const std::filesystem::path& path, std::string_view text);

}  // namespace gridfill::boxes
