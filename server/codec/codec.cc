#include "server/codec/codec.h"

#include <algorithm>
#include <cerrno>
#include <new>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "server/base/bytes.h"
#include "server/base/status.h"
#include "server/codec/byte_order.h"
#include "server/codec/formats.h"
#include "server/codec/icc.h"
#include "server/codec/in_child.h"

namespace gridfill {
namespace {

using codec::CodecOf;

// The name of a format that people often send, and that is not read.
std::string_view UnreadFormat(std::string_view start) {
  using std::string_view_literals::operator""sv;
  if (start.starts_with("%PDF-")) return "PDF";
  if (start.starts_with("\0\0\1\0"sv)) return "ICO";
  return absl::StrContains(start, "<svg") ? "SVG" : "";
}

absl::StatusOr<FileFormat> Recognize(std::string_view start, FormatSet allowed) {
  std::vector<std::string_view> offered;
  for (const FileFormat format : kFormats) {
    if (CodecOf(format).recognizes(start)) return format;
    if (allowed[static_cast<int>(format)]) offered.push_back(Name(format));
  }
  const std::string_view unread = UnreadFormat(start);
  return Invalid("the image's format is ", unread,
                 unread.empty() ? "not recognised" : ", which is not read", ": this server reads ",
                 absl::StrJoin(offered, ", "));
}

absl::Status CheckAllowed(FileFormat format, FormatSet allowed) {
  if (allowed[static_cast<int>(format)]) return absl::OkStatus();
  return Invalid("this server does not decode ", Name(format),
                 ": start it with --formats=all, or a list that has ", ShortName(format));
}

absl::Status SettleFrames(int64_t max_pixels, bool first_frame, FileInfo& info) {
  const int frames = info.animation.frames();
  if (first_frame || frames == 1) info.animation = {};
  if (first_frame) return absl::OkStatus();
  const std::string_view name = Name(info.format);
  if (info.several_pages) {
    return Invalid("multi-page ", name,
                   " is not supported: send each page as its own image, or set first_frame");
  }
  if (frames > kMaxFrames) {
    return Invalid("the animated ", name, " has more frames than the limit of ", kMaxFrames);
  }
  if (frames * info.layout.pixels() <= max_pixels) return absl::OkStatus();
  return Invalid("the animated ", name, " has ", frames, " frames of ", info.layout.width, "x",
                 info.layout.height, ", past the limit of ", max_pixels,
                 " pixels in all (--max_megapixels)");
}

// Most libraries report a failed allocation as they do a fault in the file. malloc leaves the truth
// in errno.
template <typename Work>
auto ThrowIfOutOfMemory(Work work) {
  errno = 0;
  auto result = work();
  if (!result.ok() && errno == ENOMEM) throw std::bad_alloc();
  return result;
}

}  // namespace

absl::StatusOr<FileInfo> Probe(std::string_view file, int64_t max_pixels,
                               const ProbeOptions& options) {
  ASSIGN_OR_RETURN(const FileFormat format,
                   Recognize(file.substr(0, codec::kSignatureBytes), options.formats));
  RETURN_IF_ERROR(CheckAllowed(format, options.formats));
  absl::StatusOr<FileInfo> info =
      ThrowIfOutOfMemory([&] { return CodecOf(format).probe(file, max_pixels); });
  if (!info.ok()) return info;
  if (absl::Status status = SettleFrames(max_pixels, options.first_frame, *info); !status.ok())
    info = std::move(status);
  return info;
}

std::optional<FileInfo> ProbeStart(const absl::Cord& file, int64_t max_pixels,
                                   const ProbeOptions& options) {
  // The first is enough for most files, and the last for a camera's thumbnail and maker notes.
  for (const size_t size_bytes : {2 << 10, 24 << 10, 160 << 10}) {
    const std::string start(file.Subcord(0, size_bytes));
    const absl::StatusOr<FileFormat> format =
        Recognize(codec::Slice(start, 0, codec::kSignatureBytes), options.formats);
    if (!format.ok() || !CodecOf(*format).probes_start_alone) break;
    if (absl::StatusOr<FileInfo> info = Probe(start, max_pixels, options); info.ok())
      return *std::move(info);
    if (start.size() == file.size()) break;
  }
  return std::nullopt;
}

Metadata ReadMetadata(std::string_view file, FileFormat format) {
  const auto read = CodecOf(format).read_metadata;
  return read == nullptr ? Metadata() : read(file);
}

absl::Status Decode(std::string_view file, const FileInfo& info, uint8_t* pixels,
                    ShouldStop should_stop) {
  if (should_stop()) return codec::Stopped();
  return ThrowIfOutOfMemory(
      [&] { return CodecOf(info.format).decode(file, info, pixels, should_stop); });
}

absl::Status DecodeParts(std::string_view file, const FileInfo& info, std::span<const Rect> parts,
                         uint8_t* pixels, ShouldStop should_stop) {
  return CodecOf(info.format).decode_parts(file, info, parts, pixels, should_stop);
}

int64_t DecodeCostNs(const FileInfo& info) {
  // A small picture can be cut from a large coded one, which shows in what decoding it holds.
  return CodecOf(info.format).decode_ns_per_pixel *
         std::max(info.layout.pixels() * info.animation.frames(), info.decode_scratch_bytes / 16);
}

std::optional<FileFormat> FindFormat(std::string_view name) {
  for (const FileFormat format : kFormats) {
    if (absl::EqualsIgnoreCase(ShortName(format), name)) return format;
  }
  return std::nullopt;
}

std::string_view Name(FileFormat format) { return CodecOf(format).name; }

std::string ShortName(FileFormat format) {
#define GRIDFILL_NAME(Name) #Name,
  constexpr std::string_view kNames[] = {GRIDFILL_FOR_EACH_CODEC(GRIDFILL_NAME)};
#undef GRIDFILL_NAME
  return absl::AsciiStrToLower(kNames[static_cast<int>(format)]);
}

FileFormat DefaultOutputFormat(const FileInfo& info) {
  using enum FileFormat;
  const FileFormat own = info.format;
  if (info.animation.frames() > 1) return CodecOf(own).encoder != nullptr ? own : kPng;
  if ((own == kHeic || own == kJxl) && !info.layout.has_alpha()) return kJpeg;
  return own == kJpeg || own == kWebp ? own : kPng;
}

absl::Status CheckEncodable(const ImageLayout& layout, FileFormat format) {
  const codec::Codec& of = CodecOf(format);
  if (of.encoder == nullptr) return Invalid(of.name, " is not an output format");
  if (layout.width <= of.encoder->max_side && layout.height <= of.encoder->max_side) {
    return absl::OkStatus();
  }
  return Invalid("the result is ", layout.width, "x", layout.height, ", past the limit of ",
                 of.encoder->max_side, " pixels a side for ", of.name);
}

Needs EncodeNeeds(const ImageLayout& layout, const EncodeOptions& options) {
  Needs needs = CodecOf(options.format).encoder->needs(layout, options);
  return needs += {.host_bytes = kMiB + 4 * std::ssize(options.icc_profile) + 64 * layout.width +
                                 1024 * options.animation.frames(),
                   .cost_ns = 50'000};
}

absl::StatusOr<absl::Cord> Encode(const ImageLayout& layout, const uint8_t* pixels,
                                  const EncodeOptions& options, ShouldStop should_stop) {
  RETURN_IF_ERROR(CheckEncodable(layout, options.format));
  EncodeOptions checked = options;
  checked.icc_profile = codec::ProfileFor(layout, options.icc_profile);
  const codec::Encoder& encoder = *CodecOf(options.format).encoder;
  if (encoder.is_slow_to_stop != nullptr && encoder.is_slow_to_stop(layout, checked)) {
    if (auto file = codec::EncodeInChild(layout, pixels, checked, should_stop))
      return *std::move(file);
  }
  return ThrowIfOutOfMemory([&] { return encoder.encode(layout, pixels, checked, should_stop); });
}

}  // namespace gridfill
