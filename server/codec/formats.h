// What each format's folder offers to codec.cc, and the refusals that they share.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/cord.h"
#include "server/base/image.h"
#include "server/codec/codec.h"

namespace gridfill::codec {

// The functions of these two structs have the contracts of their namesakes in codec.h. They are
// references, so that leaving one out does not compile.
struct Encoder {
  int max_side;
  // Beyond what EncodeNeeds allows every format. It covers noise, which compresses worst.
  decltype(EncodeNeeds)& needs;
  // The options' profile is empty, or suits the layout.
  decltype(Encode)& encode;
  int default_quality = 90;
  bool holds_animation = true;
  bool holds_alpha = true;
  bool holds_16_bits = false;
  bool holds_lossless = false;
  bool holds_hdr = false;
  bool holds_profile = true;  // if not, its pixels must be sRGB
  // For a format that may have to leave frames out.
  int (*count_frames)(const Animation& animation) = nullptr;
  // Whether it might go on for seconds after `should_stop`, and so must run in a child process.
  bool (*is_slow_to_stop)(const ImageLayout& layout, const EncodeOptions& options) = nullptr;
};

struct Codec {
  std::string_view name;
  // Is given the file's first kSignatureBytes, or all of a shorter file.
  bool (&recognizes)(std::string_view start);
  // It may list one frame, and need not list more than one past kMaxFrames.
  absl::StatusOr<FileInfo> (&probe)(std::string_view file, int64_t max_pixels);
  decltype(Decode)& decode;
  int decode_ns_per_pixel;
  decltype(DecodeParts)* decode_parts = nullptr;
  int max_side = kMaxImageSide;
  const Encoder* encoder = nullptr;  // null for a format that is only read
  Metadata (*read_metadata)(std::string_view file) = nullptr;
  // Whether a probe that succeeds on the start of a file gives what the whole file would.
  bool probes_start_alone = false;
};

inline constexpr size_t kSignatureBytes = 1024;

#define GRIDFILL_DECLARE_CODEC(Name) extern const Codec k##Name##Codec;
GRIDFILL_FOR_EACH_CODEC(GRIDFILL_DECLARE_CODEC)
#undef GRIDFILL_DECLARE_CODEC

const Codec& CodecOf(FileFormat format);

// Whether the first box of an ISO media file, such as an AVIF, lists any of these brands.
bool HasBrand(std::string_view start, std::initializer_list<std::string_view> brands);

// Refuses a declared size that is empty or past a limit.
absl::Status CheckSize(FileFormat format, int64_t width, int64_t height, int64_t max_pixels);
absl::Status CutShort(FileFormat format);
absl::Status Damaged(FileFormat format, std::string_view reason);
// For a library that finds another layout than the one that the output was sized for.
absl::Status LayoutMismatch(FileFormat format);
absl::Status Stopped();

inline constexpr double kCmPerInch = 2.54;

// Nothing unless both are plausible.
std::optional<Density> DensityOf(double x_per_inch, double y_per_inch);
// `unit` is TIFF's and EXIF's ResolutionUnit, or 0 if there is none.
std::optional<Density> TiffDensity(double x, double y, uint32_t unit);

}  // namespace gridfill::codec
