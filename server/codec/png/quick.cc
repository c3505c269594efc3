#include "server/codec/png/quick.h"

#include <libdeflate.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <optional>
#include <string>
#include <vector>

#include "server/base/bytes.h"
#include "server/codec/byte_order.h"
#include "server/codec/handle.h"

namespace gridfill::codec {
namespace {

// The work cannot be stopped part way. This much takes about a tenth of a second.
constexpr int64_t kMostBytes = 40 * kMiB;

bool Suits(const PngChunks& chunks, const ImageLayout& layout) {
  constexpr uint32_t kPalette = 3;
  return Byte(chunks.header, 8) == 8 && Byte(chunks.header, 9) != kPalette &&
         Byte(chunks.header, 12) == 0 && chunks.transparency.empty() &&
         layout.size_bytes() <= kMostBytes;
}

// Nothing if a chunk's checksum is wrong.
std::optional<std::string> JoinedData(std::string_view rest) {
  std::string joined;
  joined.reserve(rest.size());
  for (bool started = false; !rest.empty();) {
    const auto [type, body] = TakeChunk(rest);
    if (type != "IDAT") {
      if (started) break;
      continue;
    }
    started = true;
    const uint32_t stated = Big32({body.data() + body.size(), 4}, 0);
    if (libdeflate_crc32(0, type.data(), type.size() + body.size()) != stated) return std::nullopt;
    joined += body;
  }
  return joined;
}

int Paeth(int left, int up, int corner) {
  const int from_left = std::abs(up - corner);
  const int from_up = std::abs(left - corner);
  const int from_corner = std::abs(left + up - 2 * corner);
  const int nearer = from_left <= from_up ? left : up;
  return std::min(from_left, from_up) <= from_corner ? nearer : corner;
}

// Each sample is stored as its difference from `predict(left, up, corner)`. Those to the left stay
// in registers, as each result waits for them.
template <int kChannels, typename Predict>
void AddPredictions(const uint8_t* stored, const uint8_t* above, int width, uint8_t* row,
                    Predict predict) {
  uint8_t left[kChannels] = {};
  uint8_t corner[kChannels] = {};
  for (int i = 0; i < width * kChannels; i += kChannels) {
#pragma GCC unroll 4
    for (int c = 0; c < kChannels; ++c) {
      const uint8_t up = above[i + c];
      row[i + c] = left[c] = stored[i + c] + predict(left[c], up, corner[c]);
      corner[c] = up;
    }
  }
}

template <int kChannels>
bool Unfilter(const uint8_t* stored, const ImageLayout& layout, uint8_t* row) {
  const std::vector<uint8_t> zeros(layout.row_bytes());
  const uint8_t* above = zeros.data();
  for (int y = 0; y < layout.height; ++y) {
    const int filter = *stored++;
    const auto add = [&](auto predict) {
      AddPredictions<kChannels>(stored, above, layout.width, row, predict);
    };
    if (filter == 0) std::memcpy(row, stored, zeros.size());
    if (filter == 1) add([](int left, int, int) { return left; });
    if (filter == 2) add([](int, int up, int) { return up; });
    if (filter == 3) add([](int left, int up, int) { return (left + up) / 2; });
    if (filter == 4) add([](int left, int up, int corner) { return Paeth(left, up, corner); });
    if (filter > 4) return false;
    above = row;
    row += zeros.size();
    stored += zeros.size();
  }
  return true;
}

}  // namespace

bool DecodeQuickly(const PngChunks& chunks, const ImageLayout& layout, uint8_t* pixels) {
  const std::optional<std::string> data =
      Suits(chunks, layout) ? JoinedData(chunks.all) : std::nullopt;
  if (!data) return false;
  const Handle<libdeflate_decompressor, libdeflate_free_decompressor> inflater(
      Allocated(libdeflate_alloc_decompressor()));
  const int64_t stored_bytes = layout.size_bytes() + layout.height;
  const HostBuffer stored(stored_bytes);
  if (libdeflate_zlib_decompress(inflater.get(), data->data(), data->size(), stored.data(),
                                 stored_bytes, nullptr) != LIBDEFLATE_SUCCESS) {
    return false;
  }
  constexpr std::array kUnfilters = {Unfilter<1>, Unfilter<2>, Unfilter<3>, Unfilter<4>};
  return kUnfilters[layout.channels() - 1](stored.data(), layout, pixels);
}

int64_t QuickScratchBytes(const PngChunks& chunks, const ImageLayout& layout) {
  return Suits(chunks, layout) ? std::ssize(chunks.all) + layout.size_bytes() + layout.height : 0;
}

}  // namespace gridfill::codec
