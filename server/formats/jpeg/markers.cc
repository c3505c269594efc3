#include "server/formats/jpeg/markers.h"

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include "server/base/status.h"
#include "server/codec/byte_order.h"
#include "server/codec/exif.h"
#include "server/codec/formats.h"

namespace gridfill::codec {
namespace {

constexpr FileFormat kFormat = FileFormat::kJpeg;

enum Marker : uint8_t {
  kStuffing = 0x00,
  kTemporary = 0x01,
  kBaselineFrame = 0xC0,
  kHuffmanTables = 0xC4,
  kArithmeticTables = 0xCC,
  kLastFrame = 0xCF,
  kRestart0 = 0xD0,
  kRestart7 = 0xD7,
  kStartOfImage = 0xD8,
  kEndOfImage = 0xD9,
  kStartOfScan = 0xDA,
  kApp1 = 0xE1,
  kApp2 = 0xE2,
  kJpegLsFrame = 0xF7,
  kFill = 0xFF,
};

bool IsRestart(uint32_t marker) { return marker >= kRestart0 && marker <= kRestart7; }

bool IsFrame(uint32_t marker) {
  return marker == kJpegLsFrame || (marker >= kBaselineFrame && marker <= kLastFrame &&
                                    marker != kHuffmanTables && marker != kArithmeticTables);
}

class Walker {
 public:
  Walker(std::string_view file, int64_t max_pixels) : file_(file), max_pixels_(max_pixels) {}

  absl::StatusOr<JpegMarkers> ReadHeader() && {
    RETURN_IF_ERROR(WalkToScan());
    JoinProfile();
    return std::move(found_);
  }

  absl::StatusOr<size_t> BytesAfterScans(bool several_scans) && {
    RETURN_IF_ERROR(WalkToScan());
    uint32_t marker = SkipScan();
    while (several_scans && marker != kEndOfImage && marker != kStuffing) {
      if (marker == kStartOfImage) return CutShort(kFormat);
      RETURN_IF_ERROR(ReadSegment(marker));
      marker = SkipScan();
    }
    if (!unscanned_ids_.empty()) return CutShort(kFormat);
    return marker == kStuffing ? 0 : file_.size() - offset_ + 2;
  }

 private:
  // Steps over junk and fill bytes, as libjpeg does. Returns kStuffing at the end of the file.
  uint32_t NextMarker() {
    while (true) {
      const size_t at = file_.find('\xFF', offset_);
      if (at == std::string_view::npos || at + 1 == file_.size()) return kStuffing;
      const uint32_t marker = Byte(file_, at + 1);
      offset_ = at + 1;
      if (marker == kStuffing || marker == kFill) continue;
      ++offset_;
      return marker;
    }
  }

  // Returns the marker after the coded data, if any.
  uint32_t SkipScan() {
    uint32_t marker = NextMarker();
    while (IsRestart(marker)) marker = NextMarker();
    return marker;
  }

  absl::Status WalkToScan() {
    while (true) {
      const uint32_t marker = NextMarker();
      if (marker == kStuffing || marker == kStartOfImage || marker == kEndOfImage) {
        return CutShort(kFormat);
      }
      RETURN_IF_ERROR(ReadSegment(marker));
      if (marker == kStartOfScan) return absl::OkStatus();
    }
  }

  absl::Status ReadSegment(uint32_t marker) {
    if (IsRestart(marker) || marker == kTemporary) return absl::OkStatus();
    // libjpeg takes a length below 2 for an empty segment.
    const size_t length_bytes = std::max<size_t>(Big16(file_, offset_), 2);
    if (length_bytes > file_.size() - offset_) return CutShort(kFormat);
    const std::string_view body = file_.substr(offset_ + 2, length_bytes - 2);
    offset_ += length_bytes;
    if (IsFrame(marker)) return ReadFrame(marker, body);
    if (marker == kStartOfScan) return ReadScanHeader(body);
    if (marker == kApp1 && body.starts_with(kExifPrefix) && found_.exif.empty()) {
      found_.exif = body;
    } else if (marker == kApp1 && body.starts_with(kJpegXmpPrefix) && found_.xmp.empty()) {
      found_.xmp = body.substr(kJpegXmpPrefix.size());
    } else if (marker == kApp2 && body.starts_with(kJpegIccPrefix)) {
      // One more than a profile can have is enough to spoil it.
      if (profile_parts_.size() < 256) profile_parts_.push_back(body.substr(kJpegIccPrefix.size()));
    }
    return absl::OkStatus();
  }

  absl::Status ReadFrame(uint32_t marker, std::string_view body) {
    if (seen_frame_) return Damaged(kFormat, "it has two frame headers");
    seen_frame_ = true;
    RETURN_IF_ERROR(CheckSize(kFormat, Big16(body, 3), Big16(body, 1), max_pixels_));
    // The low two bits of a frame's marker give its process, and the next marks it differential.
    if (marker % 4 == 3) return Invalid("lossless JPEG is not supported");
    if ((marker & 4) != 0) return Invalid("hierarchical JPEG is not supported");
    if (Byte(body, 0) != 8) return Invalid(Byte(body, 0), "-bit JPEG is not supported");
    for (size_t i = 0; i < Byte(body, 5); ++i) unscanned_ids_.push_back(Byte(body, 6 + 3 * i));
    return absl::OkStatus();
  }

  absl::Status ReadScanHeader(std::string_view header) {
    if (!seen_frame_) return Damaged(kFormat, "a scan comes before the frame header");
    if (++scans_ > kMaxJpegScans) {
      return Invalid("the JPEG has more scans than the limit of ", kMaxJpegScans);
    }
    for (size_t i = 0; i < Byte(header, 0); ++i) {
      std::erase(unscanned_ids_, Byte(header, 1 + 2 * i));
    }
    return absl::OkStatus();
  }

  // Each part starts with its number, from 1, and the count of parts. They may come in any order.
  void JoinProfile() {
    std::ranges::sort(profile_parts_, {}, [](std::string_view part) { return Byte(part, 0); });
    for (size_t i = 0; i < profile_parts_.size(); ++i) {
      const std::string_view part = profile_parts_[i];
      if (Byte(part, 0) != i + 1 || Byte(part, 1) != profile_parts_.size()) return;
    }
    for (const std::string_view part : profile_parts_) found_.icc_profile += Slice(part, 2);
  }

  const std::string_view file_;
  const int64_t max_pixels_;
  size_t offset_ = 2;  // Never past the end while markers are read.
  bool seen_frame_ = false;
  int scans_ = 0;
  std::vector<uint32_t> unscanned_ids_;
  std::vector<std::string_view> profile_parts_;
  JpegMarkers found_;
};

}  // namespace

absl::StatusOr<JpegMarkers> ReadJpegMarkers(std::string_view file, int64_t max_pixels) {
  return Walker(file, max_pixels).ReadHeader();
}

absl::StatusOr<size_t> BytesAfterScans(std::string_view file, bool several_scans) {
  return Walker(file, INT64_MAX).BytesAfterScans(several_scans);
}

}  // namespace gridfill::codec
