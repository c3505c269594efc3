#include "client/cli/boxes/match.h"

#include <algorithm>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "client/cli/boxes/text.h"
#include "server/base/status.h"

namespace gridfill::boxes {
namespace {

namespace fs = std::filesystem;

using Parts = std::vector<std::string>;

Parts PartsOf(std::string_view path) {
  const auto is_name = [](std::string_view part) { return !part.empty() && part != "."; };
  return absl::StrSplit(path, absl::ByAnyChar("/\\"), is_name);
}

std::string Joined(const Parts& parts, size_t first = 0) {
  return absl::StrJoin(std::span(parts).subspan(first), "/");
}

// Images by path. A path that is spelt exactly wins over one that is equal only when folded.
class PathTable {
 public:
  void Add(const std::string& path, size_t image) {
    exact_[path].insert(image);
    folded_[Folded(path)].insert(image);
  }

  const std::set<size_t>* Find(const std::string& path) const {
    if (const auto found = exact_.find(path); found != exact_.end()) return &found->second;
    const auto found = folded_.find(Folded(path));
    return found == folded_.end() ? nullptr : &found->second;
  }

 private:
  absl::flat_hash_map<std::string, std::set<size_t>> exact_;
  absl::flat_hash_map<std::string, std::set<size_t>> folded_;
};

// Boxes are often made on another machine, so paths are compared by their ends. An image goes by
// its path below the folder that all images share, with or without its extension.
class ImageIndex {
 public:
  explicit ImageIndex(std::span<const fs::path> images) {
    std::vector<Parts> paths;
    for (const fs::path& image : images) paths.push_back(PartsOf(image.string()));
    const size_t shared = SharedFolders(paths);
    for (size_t image = 0; image < paths.size(); ++image) {
      for (size_t first = shared; first < paths[image].size(); ++first) {
        PathTable& table = first == shared ? whole_paths_ : path_ends_;
        const std::string path = Joined(paths[image], first);
        table.Add(path, image);
        table.Add(fs::path(path).replace_extension().string(), image);
      }
    }
  }

  // The images whose path is the name, else ends with it, else is the longest end of it.
  const std::set<size_t>* Find(const Parts& name) const {
    const std::set<size_t>* found = whole_paths_.Find(Joined(name));
    if (found == nullptr) found = path_ends_.Find(Joined(name));
    for (size_t first = 1; found == nullptr && first < name.size(); ++first) {
      found = whole_paths_.Find(Joined(name, first));
    }
    return found;
  }

 private:
  static size_t SharedFolders(const std::vector<Parts>& paths) {
    for (size_t count = 0;; ++count) {
      const auto shares = [&](const Parts& path) {
        return count + 1 < path.size() && path[count] == paths[0][count];
      };
      if (paths.empty() || !std::ranges::all_of(paths, shares)) return count;
    }
  }

  PathTable whole_paths_;
  PathTable path_ends_;
};

void AddShape(const Detection& detection, bool is_yolo, ImageBoxes& to) {
  const std::vector<double>& numbers = detection.numbers;
  to.in_fractions = is_yolo;
  if (numbers.size() > 4) {
    std::vector<Point> points;
    for (size_t i = 0; i < numbers.size(); i += 2) points.push_back({numbers[i], numbers[i + 1]});
    to.polygons.push_back({std::move(points), detection.place});
    return;
  }
  const double x = numbers[0], y = numbers[1], width = numbers[2], height = numbers[3];
  Box box = is_yolo ? Box{{x - width / 2, y - height / 2}, {x + width / 2, y + height / 2}}
                    : Box{{x, y}, {x + width, y + height}};
  box.place = detection.place;
  to.boxes.push_back(std::move(box));
}

}  // namespace

absl::StatusOr<std::vector<ImageBoxes>> Match(const BoxFile& file,
                                              std::span<const fs::path> images) {
  const ImageIndex index(images);
  std::vector<ImageBoxes> matched(images.size(), {.is_unlisted = file.lists_images});
  std::vector<std::string> matched_names(images.size());
  std::set<std::string> missing;
  for (const Entry& entry : file.entries) {
    const Parts parts = PartsOf(entry.image_name);
    const std::set<size_t>* found = index.Find(parts);
    if (found != nullptr && found->size() == 1) matched[*found->begin()].is_unlisted = false;
    if (entry.detections.empty()) continue;
    if (found == nullptr) {
      missing.insert(entry.image_name);
      continue;
    }
    if (found->size() > 1) {
      std::vector<std::string> paths;
      for (const size_t image : *found) paths.push_back(images[image].string());
      return Invalid("the boxes for '", entry.image_name, "' could belong to any of ",
                     Listed(paths));
    }
    const size_t image = *found->begin();
    // Such as cam1/a.jpg and cam2/a.jpg, when only one of those folders is in the job.
    const std::string earlier = std::exchange(matched_names[image], Joined(parts));
    if (!earlier.empty() && Folded(earlier) != Folded(Joined(parts))) {
      return Invalid("the boxes for '", earlier, "' and '", Joined(parts), "' both match ",
                     images[image].string());
    }
    ImageBoxes& boxes = matched[image];
    if (entry.stated_size) {
      if (boxes.stated_size.value_or(*entry.stated_size) != *entry.stated_size) {
        return Invalid("the boxes state two sizes for '", entry.image_name, "'");
      }
      boxes.stated_size = entry.stated_size;
    }
    for (const Detection& detection : entry.detections) {
      AddShape(detection, file.is_yolo, boxes);
    }
  }
  if (!missing.empty()) {
    return Invalid("no image matches the boxes for ", Listed({missing.begin(), missing.end()}));
  }
  return matched;
}

}  // namespace gridfill::boxes
