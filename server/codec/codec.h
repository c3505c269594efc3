// Image files on the host. Every function is thread-safe, and throws nothing but std::bad_alloc.
// A fault in a file is INVALID_ARGUMENT, with a message that names its format.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/cord.h"
#include "kernels/jpeg/scan.h"
#include "server/base/image.h"
#include "server/codec/registry.h"

namespace gridfill {

struct FileInfo {
  FileFormat format = FileFormat::kJpeg;
  // What Decode writes: as stored, not yet upright; GRAY, GRAY_ALPHA, RGB or RGBA.
  ImageLayout layout;
  // EXIF's 1..8: what turns the decoded pixels upright.
  int orientation = 1;
  // Describes the decoded pixels, so it is RGB or grey to match them. Empty if there is none.
  std::string icc_profile;
  bool lossless_webp = false;
  // Set for an 8-bit, sequential Huffman JPEG of one scan, grey or YCbCr: the kind that a GPU
  // decoder gets right. Its markers and tables have been checked, but not the data in the scan.
  std::optional<JpegScan> plain_jpeg;
  // For a JPEG, the length of the main picture through its end marker. Otherwise 0.
  int64_t jpeg_picture_bytes = 0;
  // The most that Decode holds at once, beside the file and its output.
  int64_t decode_scratch_bytes = 0;
};

// Recognises a file by its content, and reads its headers without taking memory for pixels.
// Refuses one that has more than `max_pixels` or a side past kMaxImageSide.
absl::StatusOr<FileInfo> Probe(std::string_view file, int64_t max_pixels);

// Asked now and then during long work. Once it returns true, the work ends with CANCELLED.
using ShouldStop = absl::FunctionRef<bool()>;

// Writes all `info.layout.size_bytes()` of packed rows to `pixels`, or fails.
absl::Status Decode(std::string_view file, const FileInfo& info, uint8_t* pixels,
                    ShouldStop should_stop);

// The format that can be written and has this name, in any letter case.
std::optional<FileFormat> FindOutputFormat(std::string_view name);
// "JPEG", "WebP" and so on.
std::string_view Name(FileFormat format);
// The format that a file of `format` comes back in, unless the caller asks for another.
FileFormat DefaultOutputFormat(FileFormat format);

struct EncodeOptions {
  FileFormat format = FileFormat::kPng;  // JPEG, PNG or WebP
  int quality = 90;                      // 1..100, for JPEG and lossy WebP
  bool lossless_webp = false;
  std::string_view icc_profile;
};

// Refuses a format that cannot be written, and a picture with a side longer than it can hold.
absl::Status CheckEncodable(const ImageLayout& layout, FileFormat format);

// The most that Encode holds at once beside its input, the result included.
int64_t EncodeScratchBytes(const ImageLayout& layout, const EncodeOptions& options);

// Encodes packed rows of any layout. Where the format cannot hold them, 16-bit samples are scaled
// and transparency is laid over white. Colour JPEGs are 4:2:0.
absl::StatusOr<absl::Cord> Encode(const ImageLayout& layout, const uint8_t* pixels,
                                  const EncodeOptions& options, ShouldStop should_stop);

// Returns a JPEG that another encoder made, with the profile added. An empty one adds nothing.
absl::Cord WithIccProfile(const absl::Cord& jpeg, std::string_view icc_profile);

}  // namespace gridfill
