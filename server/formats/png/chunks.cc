#include "server/formats/png/chunks.h"

#define ZLIB_CONST
#include <libdeflate.h>
#include <zlib.h>

#include <new>
#include <utility>

#include "server/base/status.h"
#include "server/codec/byte_order.h"
#include "server/codec/formats.h"
#include "server/codec/handle.h"
#include "server/codec/icc.h"

namespace gridfill::codec {

namespace {

constexpr size_t kFramingBytes = 12;  // Length, type and CRC.

constexpr std::pair<std::string_view, std::string_view PngChunks::*> kKept[] = {
    {"IHDR", &PngChunks::header},         {"PLTE", &PngChunks::palette},
    {"tRNS", &PngChunks::transparency},   {"eXIf", &PngChunks::exif},
    {"iCCP", &PngChunks::profile},        {"cICP", &PngChunks::cicp},
    {"sRGB", &PngChunks::srgb},           {"gAMA", &PngChunks::gamma},
    {"cHRM", &PngChunks::chromaticities}, {"pHYs", &PngChunks::density},
    {"acTL", &PngChunks::animation}};

}  // namespace

PngChunk TakeChunk(std::string_view& rest) {
  const PngChunk chunk = {rest.substr(4, 4), rest.substr(8, Big32(rest, 0))};
  rest.remove_prefix(chunk.body.size() + kFramingBytes);
  return chunk;
}

std::string Chunk(std::string_view type, std::string_view body) {
  std::string chunk = absl::StrCat(Big(4, {std::ssize(body)}), type, body);
  return chunk += Big(4, {libdeflate_crc32(0, chunk.data() + 4, chunk.size() - 4)});
}

absl::StatusOr<PngChunks> ReadPngChunks(std::string_view file, int64_t max_pixels) {
  constexpr FileFormat kFormat = FileFormat::kPng;
  PngChunks chunks;
  const std::string_view all = Slice(file, kPngSignature.size());
  for (std::string_view rest = all;;) {
    if (rest.size() < Big32(rest, 0) + kFramingBytes) return CutShort(kFormat);
    chunks.all = all.substr(0, all.size() - rest.size());
    const auto [type, body] = TakeChunk(rest);
    if (type == "IEND") return chunks;
    if (type == "CgBI") return Invalid("Apple's CgBI variant of PNG is not supported");
    if (type == "IHDR")
      RETURN_IF_ERROR(CheckSize(kFormat, Big32(body, 0), Big32(body, 4), max_pixels));
    if (type == "iTXt" && body.starts_with(kPngXmpPrefix) && chunks.xmp.empty()) {
      chunks.xmp = body.substr(kPngXmpPrefix.size());
    }
    for (const auto& [name, member] : kKept) {
      if (type == name && (chunks.*member).empty()) chunks.*member = body;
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
                Unsigned(profile), profile.size(), Z_DEFAULT_COMPRESSION) != Z_OK) {
    throw std::bad_alloc();
  }
  chunk.resize(kNameAndMethod.size() + size_bytes);
  return chunk;
}

}  // namespace gridfill::codec
