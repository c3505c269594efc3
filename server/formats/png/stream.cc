#include "server/formats/png/stream.h"

#include <utility>

#include "server/codec/byte_order.h"
#include "server/formats/png/quick.h"

namespace gridfill::codec {

std::optional<PngStream> StreamOf(std::string_view file) {
  constexpr uint32_t kColor = 2, kAlpha = 4;
  constexpr size_t kHeaderBytes = 2, kChecksumBytes = 4;
  const PngChunks chunks = ReadPngChunks(file, INT64_MAX).value();
  std::optional<std::string> data = JoinedData(chunks);
  if (!data || data->size() <= kHeaderBytes + kChecksumBytes) return std::nullopt;
  // RFC 1950: deflate with a window of up to 32 KiB, no dictionary, and the header's own check.
  const uint32_t header = Big32(*data, 0) >> 16;
  if ((header & 0x8F20) != 0x0800 || header % 31 != 0) return std::nullopt;
  const uint32_t checksum = Big32(*data, data->size() - kChecksumBytes);
  data->resize(data->size() - kChecksumBytes);
  data->erase(0, kHeaderBytes);
  const uint32_t type = Byte(chunks.header, 9);
  return PngStream{
      {static_cast<int>(Big32(chunks.header, 0)), static_cast<int>(Big32(chunks.header, 4)),
       FormatOf((type & kColor) != 0, (type & kAlpha) != 0)},
      *std::move(data),
      checksum};
}

}  // namespace gridfill::codec
