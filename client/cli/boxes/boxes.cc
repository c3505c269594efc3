#include "client/cli/boxes/boxes.h"

#include <system_error>
#include <utility>

#include "client/cli/boxes/box_file.h"
#include "client/cli/boxes/match.h"
#include "client/cli/boxes/select.h"
#include "client/cli/boxes/text.h"
#include "server/base/status.h"

namespace gridfill::boxes {
namespace {

namespace fs = std::filesystem;

absl::StatusOr<BoxFile> ReadAnyFormat(const fs::path& path, const Options& options) {
  const std::string extension = Folded(path.extension().string());
  std::error_code ignored;  // reading the path reports it
  if (fs::is_directory(path, ignored) || extension == ".txt") return ReadYolo(path, options.yolo);
  if (extension == ".json") return ReadCoco(path, options.coco_images);
  return ReadCsv(path);
}

}  // namespace

absl::StatusOr<Found> ReadBoxes(const fs::path& path, std::span<const fs::path> images,
                                const Options& options) {
  ASSIGN_OR_RETURN(BoxFile file, ReadAnyFormat(path, options));
  Found found;
  ASSIGN_OR_RETURN(found.dropped, Select(options, file));
  ASSIGN_OR_RETURN(found.images, Match(file, images));
  return found;
}

}  // namespace gridfill::boxes
