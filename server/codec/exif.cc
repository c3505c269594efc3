#include "server/codec/exif.h"

#include <cstddef>
#include <cstdint>

#include "server/codec/byte_order.h"
#include "server/codec/formats.h"
#include "server/codec/made_profiles.h"

namespace gridfill::codec {
namespace {

enum Tag : uint16_t {
  kInteroperabilityIndex = 0x0001,
  kOrientation = 0x0112,
  kXResolution = 0x011A,
  kYResolution = 0x011B,
  kResolutionUnit = 0x0128,
  kExifDirectory = 0x8769,
  kColorSpace = 0xA001,
  kInteroperabilityDirectory = 0xA005,
};

// Looks tags up in place, as libexif would copy the whole block for every request.
class Directory {
 public:
  explicit Directory(std::string_view exif) : exif_(exif), offset_(Read32(exif, 4)) {}

  // The child that `tag` points to, which is empty if there is none.
  Directory Child(Tag tag) const {
    Directory child = *this;
    child.offset_ = Read32(Entry(tag), 8);
    return child;
  }

  // 0 if the tag is absent or of another type, here and below.
  uint32_t Integer(Tag tag) const {
    constexpr uint32_t kShort = 3, kLong = 4;
    const std::string_view entry = Entry(tag);
    const uint32_t type = Read16(entry, 2);
    return type == kShort ? Read16(entry, 8) : type == kLong ? Read32(entry, 8) : 0;
  }

  double Fraction(Tag tag) const {
    constexpr uint32_t kRational = 5;
    const std::string_view entry = Entry(tag);
    const std::string_view value = Slice(exif_, Read32(entry, 8));
    if (Read16(entry, 2) != kRational || Read32(value, 4) == 0) return 0;
    return static_cast<double>(Read32(value, 0)) / Read32(value, 4);
  }

  std::string_view ShortText(Tag tag) const { return Slice(Entry(tag), 8); }

 private:
  uint32_t Read16(std::string_view bytes, size_t at) const {
    return exif_[0] == 'M' ? Big16(bytes, at) : Little16(bytes, at);
  }
  uint32_t Read32(std::string_view bytes, size_t at) const {
    return exif_[0] == 'M' ? Big32(bytes, at) : Little32(bytes, at);
  }

  std::string_view Entry(Tag tag) const {
    constexpr size_t kEntryBytes = 12;
    if (offset_ == 0) return {};
    std::string_view entries = Slice(exif_, offset_ + 2, Read16(exif_, offset_) * kEntryBytes);
    for (; entries.size() >= kEntryBytes; entries.remove_prefix(kEntryBytes)) {
      if (Read16(entries, 0) == tag) return entries.substr(0, kEntryBytes);
    }
    return {};
  }

  std::string_view exif_;
  size_t offset_;
};

}  // namespace

void ApplyExif(std::string_view exif, FileInfo& info) {
  constexpr uint32_t kSrgb = 1;
  if (exif.starts_with(kExifPrefix)) exif.remove_prefix(kExifPrefix.size());
  if (!exif.starts_with("MM") && !exif.starts_with("II")) return;
  // Only the first directory counts: the second describes the thumbnail.
  const Directory first(exif);
  const uint32_t orientation = first.Integer(kOrientation);
  if (orientation >= 1 && orientation <= 8) info.orientation = static_cast<int>(orientation);
  if (!info.density) {
    info.density = TiffDensity(first.Fraction(kXResolution), first.Fraction(kYResolution),
                               first.Integer(kResolutionUnit));
  }
  if (!info.icc_profile.empty() || info.hdr || info.layout.channels() < 3) return;
  const Directory camera = first.Child(kExifDirectory);
  if (camera.Integer(kColorSpace) != kSrgb && camera.Child(kInteroperabilityDirectory)
                                                  .ShortText(kInteroperabilityIndex)
                                                  .starts_with("R03")) {
    info.icc_profile = AdobeRgbProfile();
  }
}

}  // namespace gridfill::codec
