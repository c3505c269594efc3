#include "server/codec/exif.h"

#include <cstddef>
#include <cstdint>

#include "server/codec/byte_order.h"

namespace gridfill::codec {

int ExifOrientation(std::string_view exif) {
  constexpr uint32_t kOrientationTag = 0x0112;
  constexpr uint32_t kShortType = 3;
  constexpr uint32_t kLongType = 4;  // Against the standard, but some writers use it.
  constexpr size_t kEntryBytes = 12;

  if (exif.starts_with(kExifPrefix)) exif.remove_prefix(kExifPrefix.size());
  if (!exif.starts_with("MM") && !exif.starts_with("II")) return 1;
  const auto read16 = exif[0] == 'M' ? Big16 : Little16;
  const auto read32 = exif[0] == 'M' ? Big32 : Little32;

  // Only the first directory counts: the second describes the thumbnail.
  const std::string_view directory = Slice(exif, read32(exif, 4));
  std::string_view entries = Slice(directory, 2, read16(directory, 0) * kEntryBytes);
  for (; entries.size() >= kEntryBytes; entries.remove_prefix(kEntryBytes)) {
    if (read16(entries, 0) != kOrientationTag) continue;
    const uint32_t type = read16(entries, 2);
    if (type != kShortType && type != kLongType) return 1;
    const uint32_t value = type == kShortType ? read16(entries, 8) : read32(entries, 8);
    return value >= 1 && value <= 8 ? static_cast<int>(value) : 1;
  }
  return 1;
}

}  // namespace gridfill::codec
