// Image files on the host. Every function is thread-safe, and throws nothing but std::bad_alloc.
// A fault in a file is INVALID_ARGUMENT, with a message that names its format.
#pragma once

#include <any>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/cord.h"
#include "server/base/image.h"
#include "server/base/needs.h"
#include "server/codec/registry.h"

namespace gridfill {

// The smallest part of a file that can be copied into another without loss, such as a JPEG's MCU.
struct CodingUnit {
  Extent pixels;
  int blocks;
};

inline constexpr int kMaxFrames = 1000;

// A still picture has no durations.
struct Animation {
  int frames() const { return durations_ms.empty() ? 1 : static_cast<int>(durations_ms.size()); }

  std::vector<int> durations_ms;
  int plays = 0;  // how often it is shown in all; 0 is for ever
};

// Pixels per inch, across and down.
struct Density {
  double x = 0;
  double y = 0;
};

// A colour space, by the code points of ITU-T H.273.
struct Cicp {
  bool operator==(const Cicp&) const = default;

  int primaries = 0;
  int transfer = 0;
};

// A GIF, or an animated PNG with a palette. Its pixels would take more bytes in full colour.
struct PaletteFile {
  double bytes_per_pixel;  // of one frame
};

struct FileInfo {
  FileFormat format = FileFormat::kJpeg;
  // What Decode writes: as stored, not yet upright; GRAY, GRAY_ALPHA, RGB or RGBA.
  ImageLayout layout;
  // EXIF's 1..8: what turns the decoded pixels upright.
  int orientation = 1;
  // Describes the decoded pixels, so it is RGB or grey to match them. It is made up if the file
  // gives its colours another way. Empty for sRGB.
  std::string icc_profile;
  // Set for PQ and HLG, which no profile describes.
  std::optional<Cicp> hdr;
  std::optional<Density> density;  // as stored
  Animation animation;
  bool several_pages = false;
  bool lossless = false;
  std::optional<PaletteFile> palette_file;
  // False if no result can be saved with this file's settings.
  bool preservable = true;
  // Set if a result that preserves the file can copy parts of it.
  std::optional<CodingUnit> unit;
  std::any details;  // for the format's own code
  // The most that Decode holds at once, beside the file and its output.
  int64_t decode_scratch_bytes = 0;
};

struct ProbeOptions {
  FormatSet formats = kDefaultFormats;  // the others are refused unread
  bool first_frame = false;             // takes an animation or a file of several pages as a still
};

// Recognises a file by its content, and reads its headers without taking memory for pixels.
// Refuses one that has more than `max_pixels` in all its frames, or a side past kMaxImageSide.
absl::StatusOr<FileInfo> Probe(std::string_view file, int64_t max_pixels,
                               const ProbeOptions& options = {});

// Probe, if the file's first bytes are enough for it to succeed. It is quick for a file of any
// size.
std::optional<FileInfo> ProbeStart(const absl::Cord& file, int64_t max_pixels,
                                   const ProbeOptions& options = {});

struct Metadata {
  std::string
      exif;  // A TIFF header and its directories. In a file that is read, kExifPrefix may lead.
  std::string xmp;
};

// What a file has of these, as far as it can be read. The file has been probed.
Metadata ReadMetadata(std::string_view file, FileFormat format);

// Asked now and then during long work. Once it returns true, the work ends with CANCELLED.
using ShouldStop = absl::FunctionRef<bool()>;
inline bool Never() { return false; }

// Writes all `info.layout.size_bytes()` of packed rows to `pixels` for each frame in turn, or
// fails. A frame is whole, as a viewer shows it.
absl::Status Decode(std::string_view file, const FileInfo& info, uint8_t* pixels,
                    ShouldStop should_stop);

// Decode, for a file that has a FileInfo::unit. It writes only the rows that `parts` lie in, and
// may not notice a fault below them.
absl::Status DecodeParts(std::string_view file, const FileInfo& info, std::span<const Rect> parts,
                         uint8_t* pixels, ShouldStop should_stop);

// About how long one core takes to decode a photo with these headers.
int64_t DecodeCostNs(const FileInfo& info);

// The format that has this short name, in any letter case.
std::optional<FileFormat> FindFormat(std::string_view name);
// For messages: "WebP", "JPEG XL" and so on.
std::string_view Name(FileFormat format);
// As in flags: "jpeg", "jxl" and so on.
std::string ShortName(FileFormat format);
// The format that a file comes back in, unless the caller asks for another.
FileFormat DefaultOutputFormat(const FileInfo& info);

struct EncodeOptions {
  FileFormat format = FileFormat::kPng;  // one that can be written
  int quality = 90;                      // 1..100, for JPEG, AVIF and lossy WebP
  bool lossless = false;
  // The source's, unless a quality was given.
  std::optional<PaletteFile> palette_file;
  std::string_view icc_profile;
  std::optional<Cicp> hdr;          // for PNG and AVIF
  std::optional<Density> density;   // for JPEG and PNG
  Animation animation;              // for all but JPEG
  Extent chroma_sampling = {2, 2};  // pixels to a chroma sample, for JPEG and AVIF
  bool small = false;               // spends time on a smaller file
  Metadata metadata;                // each part is below 64,000 bytes

  // Saves the result as `source_file` was saved. That file has this format, the result's channels
  // and FileInfo::preservable.
  bool preserve = false;
  // The pixels were converted to sRGB, so the source's palette is of no use.
  bool recolored = false;
  std::string_view source_file;
  // For a result of the source's size: a flag for each unit, row by row. Those without one keep the
  // source's coefficients, and their pixels are not read. If this is empty, none does.
  std::span<const uint8_t> touched_units;
};

// Refuses a format that cannot be written, and a picture with a side longer than it can hold.
absl::Status CheckEncodable(const ImageLayout& layout, FileFormat format);

// The most that Encode holds at once beside its input, the result included, and about how long one
// core takes.
Needs EncodeNeeds(const ImageLayout& layout, const EncodeOptions& options);

// Encodes packed rows of any layout, for each frame in turn. Where the format cannot hold them,
// 16-bit samples are scaled and transparency is laid over white.
absl::StatusOr<absl::Cord> Encode(const ImageLayout& layout, const uint8_t* pixels,
                                  const EncodeOptions& options, ShouldStop should_stop);

}  // namespace gridfill
