// Text, names and numbers, as all formats of box file have them.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cli/boxes/boxes.h"

namespace gridfill::boxes {

// A UTF-8 file, without its byte-order mark and with "\n" for each line end. Errors name the path.
absl::StatusOr<std::string> ReadText(const std::filesystem::path& path);

// Equal for texts that differ only in letter case, in how Unicode spells them, or in outer spaces.
std::string Folded(std::string_view text);

// A decimal number with a point, of at most a billion. That keeps a box's edges within an int.
std::optional<double> ParseNumber(std::string_view text);
// The same, with a point or a decimal comma.
std::optional<double> ParseEitherMark(std::string_view text);

// Equal for all spellings of a class or an id, such as "Face." and "face", or "7" and "7.0".
std::string LabelKey(std::string_view label);

// Nothing unless both are positive, as some tools write 0 or -1 for a size that they do not know.
std::optional<ImageSize> StatedSize(std::optional<double> width, std::optional<double> height);

// The first few, quoted, and how many more there are.
std::string Listed(const std::vector<std::string>& names);

}  // namespace gridfill::boxes
