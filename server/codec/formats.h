// What each format's file offers to codec.cc, and the refusals that they share.
// The functions have the contracts of their namesakes in codec.h, for a file of their own format.
#pragma once

#include <cstdint>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/cord.h"
#include "server/base/image.h"
#include "server/codec/codec.h"

namespace gridfill::codec {

inline constexpr int kMaxJpegSide = 65500;
inline constexpr int kMaxWebpSide = 16383;

// "JPEG", "WebP" and so on.
std::string_view Name(FileFormat format);

// Refuses a declared size that is empty or past a limit.
absl::Status CheckSize(FileFormat format, int64_t width, int64_t height, int64_t max_pixels);
absl::Status CutShort(FileFormat format);
absl::Status Damaged(FileFormat format, std::string_view reason);
absl::Status Animated(FileFormat format);
// For a library that finds another layout than the one that the output was sized for.
absl::Status LayoutMismatch(FileFormat format);
absl::Status Stopped();

inline PixelFormat FormatOf(bool color, bool alpha) {
  if (color) return alpha ? PixelFormat::kRgba : PixelFormat::kRgb;
  return alpha ? PixelFormat::kGrayAlpha : PixelFormat::kGray;
}

absl::StatusOr<FileInfo> ProbeJpeg(std::string_view file, int64_t max_pixels);
absl::StatusOr<FileInfo> ProbePng(std::string_view file, int64_t max_pixels);
absl::StatusOr<FileInfo> ProbeWebp(std::string_view file, int64_t max_pixels);
absl::StatusOr<FileInfo> ProbeTiff(std::string_view file, int64_t max_pixels);
absl::StatusOr<FileInfo> ProbeBmp(std::string_view file, int64_t max_pixels);
absl::StatusOr<FileInfo> ProbeGif(std::string_view file, int64_t max_pixels);
absl::StatusOr<FileInfo> ProbeAvif(std::string_view file, int64_t max_pixels);

absl::Status DecodeJpeg(std::string_view file, const FileInfo& info, uint8_t* pixels,
                        ShouldStop should_stop);
absl::Status DecodePng(std::string_view file, const FileInfo& info, uint8_t* pixels,
                       ShouldStop should_stop);
absl::Status DecodeWebp(std::string_view file, const FileInfo& info, uint8_t* pixels,
                        ShouldStop should_stop);
absl::Status DecodeTiff(std::string_view file, const FileInfo& info, uint8_t* pixels,
                        ShouldStop should_stop);
absl::Status DecodeBmp(std::string_view file, const FileInfo& info, uint8_t* pixels,
                       ShouldStop should_stop);
absl::Status DecodeGif(std::string_view file, const FileInfo& info, uint8_t* pixels,
                       ShouldStop should_stop);
absl::Status DecodeAvif(std::string_view file, const FileInfo& info, uint8_t* pixels,
                        ShouldStop should_stop);

// The options' profile is empty, or suits `layout`.
absl::StatusOr<absl::Cord> EncodeJpeg(const ImageLayout& layout, const uint8_t* pixels,
                                      const EncodeOptions& options, ShouldStop should_stop);
absl::StatusOr<absl::Cord> EncodePng(const ImageLayout& layout, const uint8_t* pixels,
                                     const EncodeOptions& options, ShouldStop should_stop);
absl::StatusOr<absl::Cord> EncodeWebp(const ImageLayout& layout, const uint8_t* pixels,
                                      const EncodeOptions& options, ShouldStop should_stop);

}  // namespace gridfill::codec
