#include "server/base/bytes.h"

#include <algorithm>
#include <cstring>
#include <string_view>
#include <utility>

namespace gridfill {

HostBuffer HostBuffer::Pinned(std::shared_ptr<uint8_t> data, int64_t size_bytes) {
  HostBuffer buffer;
  buffer.data_ = std::move(data);
  buffer.size_bytes_ = size_bytes;
  buffer.pinned_ = true;
  return buffer;
}

absl::Cord HostBuffer::ToCord() && {
  const std::string_view bytes(reinterpret_cast<const char*>(data_.get()), size_bytes_);
  return absl::MakeCordFromExternal(bytes, [owner = std::move(data_)] {});
}

void GatherRows(const absl::Cord& source, int64_t offset_bytes, int64_t stride_bytes,
                int64_t row_bytes, int64_t rows, uint8_t* out, int64_t pitch_bytes) {
  if (stride_bytes == row_bytes && pitch_bytes == row_bytes) {
    stride_bytes = row_bytes = rows * row_bytes;
    rows = 1;
  }
  const absl::Cord span = source.Subcord(offset_bytes, (rows - 1) * stride_bytes + row_bytes);
  int64_t column = 0;
  for (std::string_view chunk : span.Chunks()) {
    while (!chunk.empty()) {
      const bool padding = column >= row_bytes;
      const int64_t count =
          std::min<int64_t>(std::ssize(chunk), (padding ? stride_bytes : row_bytes) - column);
      if (!padding) std::memcpy(out + column, chunk.data(), count);
      chunk.remove_prefix(count);
      column += count;
      if (column == stride_bytes) {
        column = 0;
        out += pitch_bytes;
      }
    }
  }
}

}  // namespace gridfill
