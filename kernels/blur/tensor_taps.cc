#include "kernels/blur/tensor_taps.h"

#include <utility>

#include "kernels/blur/params.h"

namespace gridfill {
namespace {

uint32_t ColumnWord(const Taps& taps, int offset, int digit = 0) {
  const auto at = [&](int row) { return taps.At(offset + row) >> 8 * digit & 255; };
  return at(0) | at(1) << 8 | at(8) << 16 | at(9) << 24;
}

}  // namespace

Filter FitToBytes(Filter filter) {
  filter = WithoutFullTaps(std::move(filter), 1);
  for (Taps* taps : {&filter.x, &filter.y}) {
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

std::vector<uint32_t> WideTapWords(const Taps& taps, int tap_digits) {
  std::vector<uint32_t> words;
  const int reach = taps.radius() + kWideTapMargin;
  for (int digit = 0; digit < tap_digits; ++digit) {
    for (int offset = -reach; offset <= reach; ++offset) {
      words.insert(words.end(),
                   {ColumnWord(taps, offset, digit), ColumnWord(taps, offset + 16, digit)});
    }
  }
  return words;
}

Filter WithoutFullTaps(Filter filter, int sample_bytes) {
  for (Taps* taps : {&filter.x, &filter.y}) {
    if (taps->At(0) == 1U << 8 * sample_bytes) taps->weights = {taps->At(0) / 2};
  }
  return filter;
}

}  // namespace gridfill
