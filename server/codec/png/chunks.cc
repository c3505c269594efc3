#include "server/codec/png/chunks.h"

#define ZLIB_CONST
#include <zlib.h>

#include <new>

#include "server/base/status.h"
#include "server/codec/byte_order.h"
#include "server/codec/formats.h"
#include "server/codec/handle.h"
#include "server/codec/icc.h"

namespace gridfill::codec {

absl::StatusOr<PngChunks> ReadPngChunks(std::string_view file, int64_t max_pixels) {
  constexpr FileFormat kFormat = FileFormat::kPng;
  constexpr size_t kFramingBytes = 12;  // Length, type and CRC.
  PngChunks chunks;
  bool declares_animation = false;
  for (std::string_view rest = Slice(file, kPngSignature.size());;) {
    const size_t body_bytes = Big32(rest, 0);
    if (rest.size() < body_bytes + kFramingBytes) return CutShort(kFormat);
    const std::string_view type = rest.substr(4, 4);
    const std::string_view body = rest.substr(8, body_bytes);
    rest.remove_prefix(body_bytes + kFramingBytes);

    if (type == "IEND") return chunks;
    if (type == "IHDR") {
      RETURN_IF_ERROR(CheckSize(kFormat, Big32(body, 0), Big32(body, 4), max_pixels));
      if (chunks.header.empty()) chunks.header = body;
    } else if (type == "PLTE" && chunks.palette.empty()) {
      chunks.palette = body;
    } else if (type == "tRNS" && chunks.transparency.empty()) {
      chunks.transparency = body;
    } else if (type == "iTXt" && body.starts_with(kPngXmpPrefix) && chunks.xmp.empty()) {
      chunks.xmp = body.substr(kPngXmpPrefix.size());
    } else if (type == "CgBI") {
      return Invalid("Apple's CgBI variant of PNG is not supported");
    } else if (type == "acTL") {
      declares_animation = true;
      if (Big32(body, 0) > 1) return Animated(kFormat);
    } else if (type == "fdAT" && declares_animation) {
      return Animated(kFormat);
    } else if (type == "eXIf" && chunks.exif.empty()) {
      chunks.exif = body;
    } else if (type == "iCCP" && chunks.profile.empty()) {
      chunks.profile = body;
    }
  }
}

std::string InflateProfile(std::string_view chunk) {
  constexpr size_t kStepBytes = 16 << 10;
  const size_t name_bytes = chunk.find('\0');
  if (name_bytes == std::string_view::npos) return {};
  const std::string_view compressed = Slice(chunk, name_bytes + 2);

  z_stream stream = {.next_in = Unsigned(compressed),
                     .avail_in = static_cast<uInt>(compressed.size())};
  if (inflateInit(&stream) != Z_OK) throw std::bad_alloc();
  const Handle<z_stream, inflateEnd> owner(&stream);
  std::string profile;
  int result = Z_OK;
  while (result == Z_OK && std::ssize(profile) <= kMaxIccProfileBytes) {
    uint8_t step[kStepBytes];
    stream.next_out = step;
    stream.avail_out = kStepBytes;
    result = inflate(&stream, Z_NO_FLUSH);
    profile += View(step, kStepBytes - stream.avail_out);
  }
  if (result == Z_MEM_ERROR) throw std::bad_alloc();
  if (result != Z_STREAM_END) return {};
  return profile;
}

std::string ProfileChunk(std::string_view profile) {
  constexpr std::string_view kNameAndMethod("ICC profile\0\0", 13);
  uLongf size_bytes = compressBound(profile.size());
  std::string chunk(kNameAndMethod);
  chunk.resize(kNameAndMethod.size() + size_bytes);
  if (compress2(reinterpret_cast<Bytef*>(&chunk[kNameAndMethod.size()]), &size_bytes,
                Unsigned(profile), profile.size(), Z_BEST_SPEED) != Z_OK) {
    throw std::bad_alloc();
  }
  chunk.resize(kNameAndMethod.size() + size_bytes);
  return chunk;
}

}  // namespace gridfill::codec
