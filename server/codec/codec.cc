#include "server/codec/codec.h"

#include <cerrno>
#include <new>
#include <span>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "server/base/bytes.h"
#include "server/base/status.h"
#include "server/codec/byte_order.h"
#include "server/codec/formats.h"
#include "server/codec/icc.h"

namespace gridfill {
namespace {

using codec::CodecOf;

#define GRIDFILL_FORMAT(Name) FileFormat::k##Name,
constexpr FileFormat kFormats[] = {GRIDFILL_FOR_EACH_CODEC(GRIDFILL_FORMAT)};
#undef GRIDFILL_FORMAT

absl::StatusOr<FileFormat> Recognize(std::string_view start) {
  for (const FileFormat format : kFormats) {
    if (CodecOf(format).recognizes(start)) return format;
  }
  const std::span all(kFormats);
  const auto add_name = [](std::string* out, FileFormat format) { *out += Name(format); };
  const bool heic =
      codec::HasBrand(start, {"heic", "heix", "heim", "heis", "hevc", "hevx", "mif1", "msf1"});
  return Invalid(
      heic ? "the HEIC (HEIF) format is not supported" : "the image's format is not recognised",
      ": send ", absl::StrJoin(all.first(all.size() - 1), ", ", add_name), " or ",
      Name(all.back()));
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

absl::StatusOr<FileInfo> Probe(std::string_view file, int64_t max_pixels) {
  ASSIGN_OR_RETURN(const FileFormat format, Recognize(file.substr(0, codec::kSignatureBytes)));
  return ThrowIfOutOfMemory([&] { return CodecOf(format).probe(file, max_pixels); });
}

std::optional<FileInfo> ProbeStart(const absl::Cord& file, int64_t max_pixels) {
  // The first is enough for most files, and the last for a camera's thumbnail and maker notes.
  for (const size_t size_bytes : {2 << 10, 24 << 10, 160 << 10}) {
    const std::string start(file.Subcord(0, size_bytes));
    const absl::StatusOr<FileFormat> format =
        Recognize(codec::Slice(start, 0, codec::kSignatureBytes));
    if (!format.ok() || !CodecOf(*format).probes_start_alone) break;
    if (absl::StatusOr<FileInfo> info = Probe(start, max_pixels); info.ok())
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

std::optional<FileFormat> FindOutputFormat(std::string_view name) {
  for (const FileFormat format : kFormats) {
    if (CodecOf(format).encoder != nullptr && absl::EqualsIgnoreCase(Name(format), name)) {
      return format;
    }
  }
  return std::nullopt;
}

std::string_view Name(FileFormat format) { return CodecOf(format).name; }

FileFormat DefaultOutputFormat(FileFormat format) {
  return CodecOf(format).encoder == nullptr ? FileFormat::kPng : format;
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

int64_t EncodeScratchBytes(const ImageLayout& layout, const EncodeOptions& options) {
  return kMiB + 4 * std::ssize(options.icc_profile) + 64 * layout.width +
         CodecOf(options.format).encoder->scratch_bytes(layout, options);
}

absl::StatusOr<absl::Cord> Encode(const ImageLayout& layout, const uint8_t* pixels,
                                  const EncodeOptions& options, ShouldStop should_stop) {
  RETURN_IF_ERROR(CheckEncodable(layout, options.format));
  EncodeOptions checked = options;
  checked.icc_profile = codec::ProfileFor(layout, options.icc_profile);
  return ThrowIfOutOfMemory([&] {
    return CodecOf(options.format).encoder->encode(layout, pixels, checked, should_stop);
  });
}

}  // namespace gridfill
