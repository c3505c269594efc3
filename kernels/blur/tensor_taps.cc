#include "kernels/blur/tensor_taps.h"

#include "kernels/blur/params.h"

namespace gridfill {
namespace {

uint32_t ColumnWord(const Taps& taps, int offset) {
  return taps.At(offset) | taps.At(offset + 1) << 8 | taps.At(offset + 8) << 16 |
         taps.At(offset + 9) << 24;
}

}  // namespace

Filter FitToBytes(Filter filter) {
  for (Taps* taps : {&filter.x, &filter.y}) {
    // A weight of 256 is always alone in its window.
    if (taps->At(0) == 256) taps->weights = {128};
    while (taps->sum() < 64) {
      for (uint32_t& weight : taps->weights) weight *= 2;
    }
  }
  return filter;
}

std::vector<uint32_t> TensorTapWords(const Filter& fitted, int channels, int reach) {
  const int halo_chunks = TensorHaloChunks(fitted.x.radius() * channels, reach);
  const int row_words = TensorRowWords(halo_chunks);
  const int column_words = kTensorStepRows * (reach + 2);
  std::vector<uint32_t> words(row_words + column_words);

  for (int offset = -fitted.x.radius(); offset <= fitted.x.radius(); ++offset) {
    const int first = offset * channels + 15 + 16 * halo_chunks;
    for (int byte = 0; byte < 4; ++byte) words[first - byte] |= fitted.x.At(offset) << 8 * byte;
  }
  const Taps& y = fitted.y;
  for (int i = 0; i < column_words; ++i) {
    words[row_words + i] = ColumnWord(y, i - 31 - kTensorStepRows * reach + y.radius());
  }
  return words;
}

std::vector<uint32_t> WideTapWords(const Taps& fitted) {
  std::vector<uint32_t> words;
  const int reach = fitted.radius() + kWideTapMargin;
  for (int offset = -reach; offset <= reach; ++offset) {
    words.insert(words.end(), {ColumnWord(fitted, offset), ColumnWord(fitted, offset + 16)});
  }
  return words;
}

std::vector<uint32_t> PlanesWords(const Filter& filter, int tap_bytes) {
  std::vector<uint32_t> words;
  for (const Taps* taps : {&filter.x, &filter.y}) {
    const int halo = taps == &filter.x ? PlanesHalo(taps->radius()) : taps->radius();
    for (int byte = 0; byte < tap_bytes; ++byte) {
      for (int i = 0; i < PlanesTapWords(halo); ++i) {
        uint32_t& word = words.emplace_back();
        for (int k = 0; k < 4; ++k) {
          word |= (taps->At(i + k - kPlanesTapMargin - halo) >> 8 * byte & 255) << 8 * k;
        }
      }
    }
  }
  return words;
}

}  // namespace gridfill
