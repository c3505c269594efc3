#include "server/formats/png/quick.h"

#include <libdeflate.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "kernels/png/paeth.h"
#include "server/base/bytes.h"
#include "server/codec/byte_order.h"
#include "server/codec/handle.h"

namespace gridfill::codec {
namespace {

// The work cannot be stopped part way. This much takes about a tenth of a second.
constexpr int64_t kMostBytes = 40 * kMiB;

// A pixel's channels, in one of the processor's vectors.
using Channels = int16_t __attribute__((vector_size(16)));
using ChannelBytes = uint8_t __attribute__((vector_size(8)));

using gridfill::Paeth;

// The same, for all channels at once.
Channels Paeth(Channels left, Channels up, Channels corner) {
  const auto size = [](Channels value) { return value > -value ? value : -value; };
  const Channels from_left = size(up - corner), from_up = size(left - corner);
  const Channels from_corner = size(up - corner + left - corner);
  const Channels nearer = from_left > from_up ? up : left;
  return (from_left < from_up ? from_left : from_up) > from_corner ? corner : nearer;
}

// Each sample is stored as its difference from `predict(left, up, corner)`.
template <int kChannels, typename Predict>
  requires(kChannels == 1)
void AddPredictions(const uint8_t* stored, const uint8_t* above, int width, uint8_t* row,
                    Predict predict) {
  constexpr int kStep = 16;
  const auto all_are = [](const uint8_t* samples, uint8_t value) {
    std::array<uint8_t, kStep> same;
    same.fill(value);
    return std::memcmp(samples, same.data(), kStep) == 0;
  };
  for (int start = 0, left = 0, corner = 0; start < width; start += kStep) {
    // Grey files are often masks, which are mostly flat. There every filter predicts `left`.
    if (start + kStep <= width && corner == left && all_are(stored + start, 0) &&
        all_are(above + start, left)) {
      std::memset(row + start, left, kStep);
      continue;
    }
    for (int i = start; i < std::min(start + kStep, width); ++i) {
      const int up = above[i];
      left = row[i] = stored[i] + predict(left, up, std::exchange(corner, up));
    }
  }
}

// With more channels, vectors halve the time of the commonest filter.
template <int kChannels, typename Predict>
  requires(kChannels > 1)
void AddPredictions(const uint8_t* stored, const uint8_t* above, int width, uint8_t* row,
                    Predict predict) {
  Channels left = {}, corner = {};
  const auto add = [&]<size_t kBytes>(int i) {
    const auto load = [](const uint8_t* bytes) {
      uint64_t word = 0;
      std::memcpy(&word, bytes, kBytes);
      return __builtin_convertvector(std::bit_cast<ChannelBytes>(word), Channels);
    };
    const Channels up = load(above + i);
    left = (load(stored + i) + predict(left, up, std::exchange(corner, up))) & 255;
    const auto word = std::bit_cast<uint64_t>(__builtin_convertvector(left, ChannelBytes));
    std::memcpy(row + i, &word, kBytes);
  };
  // Four bytes move quicker than three. The next pixel overwrites the last of them.
  const int last = (width - 1) * kChannels;
  for (int i = 0; i < last; i += kChannels)
    add.template operator()<kChannels == 3 ? 4 : kChannels>(i);
  add.template operator()<kChannels>(last);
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
    if (filter == 1) add([](auto left, auto, auto) { return left; });
    if (filter == 2) std::transform(stored, stored + zeros.size(), above, row, std::plus());
    if (filter == 3) add([](auto left, auto up, auto) { return (left + up) >> 1; });
    if (filter == 4) add([](auto... neighbors) { return Paeth(neighbors...); });
    if (filter > 4) return false;
    above = row;
    row += zeros.size();
    stored += zeros.size();
  }
  return true;
}

// Writes a filter's number and then the row. The best filter leaves the smallest differences.
void FilterRow(const uint8_t* row, const uint8_t* above, int64_t size_bytes, int pixel_bytes,
               uint8_t* out) {
  const auto cost = [&](auto difference) {
    int64_t sum = 0;
    for (int64_t i = pixel_bytes; i < size_bytes; ++i)
      sum += std::abs(static_cast<int8_t>(difference(i)));
    return sum;
  };
  const int64_t costs[] = {
      cost([&](int64_t i) { return row[i]; }),
      cost([&](int64_t i) { return row[i] - row[i - pixel_bytes]; }),
      above == nullptr ? INT64_MAX : cost([&](int64_t i) { return row[i] - above[i]; })};
  const auto filter = *out++ = std::ranges::min_element(costs) - costs;
  std::memcpy(out, row, size_bytes);
  if (filter == 1)
    std::transform(row + pixel_bytes, row + size_bytes, row, out + pixel_bytes, std::minus());
  if (filter == 2) std::transform(row, row + size_bytes, above, out, std::minus());
}

}  // namespace

bool IsQuickKind(const PngChunks& chunks, const ImageLayout& layout) {
  constexpr uint32_t kPalette = 3;
  return Byte(chunks.header, 8) == 8 && Byte(chunks.header, 9) != kPalette &&
         Byte(chunks.header, 12) == 0 && chunks.transparency.empty() &&
         layout.size_bytes() <= kMostBytes;
}

bool ReadData(const PngChunks& chunks, absl::FunctionRef<void(std::string_view)> take) {
  std::string_view rest = chunks.all;
  for (bool started = false; !rest.empty();) {
    const auto [type, body] = TakeChunk(rest);
    if (type != "IDAT") {
      if (started) break;
      continue;
    }
    started = true;
    const uint32_t stated = Big32({body.data() + body.size(), 4}, 0);
    if (libdeflate_crc32(0, type.data(), type.size() + body.size()) != stated) return false;
    take(body);
  }
  return true;
}

bool CanDeflateQuickly(const ImageLayout& layout) {
  return layout.sample_bytes == 1 && !layout.blue_first() && layout.size_bytes() <= kMostBytes;
}

std::string DeflateQuickly(const ImageLayout& layout, const uint8_t* pixels, int64_t stride_bytes,
                           bool filters, int level) {
  const int64_t row_bytes = layout.row_bytes();
  const int64_t stored_bytes = (1 + row_bytes) * layout.height;
  const HostBuffer stored(stored_bytes);
  for (int y = 0; y < layout.height; ++y) {
    const uint8_t* row = pixels + y * stride_bytes;
    uint8_t* out = stored.data() + y * (1 + row_bytes);
    if (filters) {
      FilterRow(row, y == 0 ? nullptr : row - stride_bytes, row_bytes, layout.pixel_bytes(), out);
    } else {
      *out = 0;
      std::memcpy(out + 1, row, row_bytes);
    }
  }
  const Handle<libdeflate_compressor, libdeflate_free_compressor> deflater(
      Allocated(libdeflate_alloc_compressor(level)));
  std::string body(libdeflate_zlib_compress_bound(deflater.get(), stored_bytes), 0);
  body.resize(libdeflate_zlib_compress(deflater.get(), stored.data(), stored_bytes, body.data(),
                                       body.size()));
  return body;
}

bool DecodeQuickly(const PngChunks& chunks, const ImageLayout& layout, uint8_t* pixels) {
  if (!IsQuickKind(chunks, layout)) return false;
  std::string data;
  data.reserve(chunks.all.size());
  if (!ReadData(chunks, [&](std::string_view body) { data += body; })) return false;
  const Handle<libdeflate_decompressor, libdeflate_free_decompressor> inflater(
      Allocated(libdeflate_alloc_decompressor()));
  const int64_t stored_bytes = layout.size_bytes() + layout.height;
  const HostBuffer stored(stored_bytes);
  if (libdeflate_zlib_decompress(inflater.get(), data.data(), data.size(), stored.data(),
                                 stored_bytes, nullptr) != LIBDEFLATE_SUCCESS) {
    return false;
  }
  constexpr std::array kUnfilters = {Unfilter<1>, Unfilter<2>, Unfilter<3>, Unfilter<4>};
  return kUnfilters[layout.channels() - 1](stored.data(), layout, pixels);
}

int64_t QuickScratchBytes(const PngChunks& chunks, const ImageLayout& layout) {
  return IsQuickKind(chunks, layout) ? std::ssize(chunks.all) + layout.size_bytes() + layout.height
                                     : 0;
}

}  // namespace gridfill::codec
