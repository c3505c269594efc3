#include "client/cli/boxes/select.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "client/cli/boxes/text.h"
#include "server/base/status.h"

namespace gridfill::boxes {
namespace {

// A detector's box may reach past the image's edge, but a value beyond these must be in pixels.
constexpr double kLeastFraction = -0.5;
constexpr double kMostFraction = 1.5;

// The LabelKey of each class in the file, with that of its name.
std::map<std::string, std::string> KnownClasses(const BoxFile& file) {
  std::map<std::string, std::string> known;
  for (const auto& [number, name] : file.class_names) {
    known[LabelKey(number)] = known[LabelKey(name)] = LabelKey(name);
  }
  if (known.empty()) {
    for (const Entry& entry : file.entries) {
      for (const Detection& detection : entry.detections) {
        const std::string key = LabelKey(detection.label);
        known[key] = key;
      }
    }
  }
  std::erase_if(known, [](const auto& item) { return item.first.empty() || item.second.empty(); });
  return known;
}

absl::StatusOr<std::set<std::string>> UnwantedLabels(const std::vector<std::string>& classes,
                                                     const BoxFile& file) {
  const std::map<std::string, std::string> known = KnownClasses(file);
  std::set<std::string> unwanted_names;
  for (const auto& [label, name] : known) unwanted_names.insert(name);
  const std::vector<std::string> all_names(unwanted_names.begin(), unwanted_names.end());
  for (const std::string& wanted : classes) {
    const auto found = known.find(LabelKey(wanted));
    // A misspelt class would otherwise hide nothing, and say nothing.
    if (found == known.end()) {
      return Invalid("the boxes have no class '", wanted, "'. Their classes are ",
                     Listed(all_names),
                     file.doubts_class_names
                         ? ". The results do not seem to number them as \"categories\" does, so "
                           "give the results' number. Ultralytics counts from 1"
                         : "");
    }
    unwanted_names.erase(found->second);
  }
  std::set<std::string> unwanted;
  for (const auto& [label, name] : known) {
    if (unwanted_names.contains(name)) unwanted.insert(label);
  }
  return unwanted;
}

absl::Status CheckShape(const Detection& detection, bool is_yolo) {
  const std::vector<double>& numbers = detection.numbers;
  const auto [least, most] = std::ranges::minmax(numbers);
  if (is_yolo && (least < kLeastFraction || most > kMostFraction)) {
    return Invalid(detection.place, " is not in 0..1, as YOLO's boxes and polygons are");
  }
  const auto is_whole = [](double number) { return number == std::floor(number); };
  if (!is_yolo && most <= kMostFraction && !std::ranges::all_of(numbers, is_whole)) {
    return Invalid(detection.place, " looks like fractions of the image, but must be in pixels");
  }
  if (numbers.size() == 4 && (numbers[2] <= 0 || numbers[3] <= 0)) {
    return Invalid(detection.place, " has a box of no area");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Dropped> Select(const Options& options, BoxFile& file) {
  const std::optional<double> min_score = options.min_score;
  if (min_score && !(*min_score >= 0 && *min_score <= 1)) {
    return Invalid("the least score must be from 0 to 1, but is ", *min_score);
  }
  std::set<std::string> unwanted;
  const auto has_detections = [](const Entry& entry) { return !entry.detections.empty(); };
  if (!options.classes.empty() && std::ranges::any_of(file.entries, has_detections)) {
    ASSIGN_OR_RETURN(unwanted, UnwantedLabels(options.classes, file));
  }
  Dropped dropped;
  for (Entry& entry : file.entries) {
    dropped.by_class += std::erase_if(entry.detections, [&](const Detection& detection) {
      return unwanted.contains(LabelKey(detection.label));
    });
    dropped.by_score += std::erase_if(entry.detections, [&](const Detection& detection) {
      return min_score && detection.score && *detection.score < *min_score;
    });
    for (const Detection& detection : entry.detections) {
      RETURN_IF_ERROR(CheckShape(detection, file.is_yolo));
    }
  }
  return dropped;
}

}  // namespace gridfill::boxes
