#include "kernels/av1/prices.h"

#include <algorithm>
#include <array>

#include "kernels/av1/cdfs.h"
#include "kernels/grid/log2.h"

namespace gridfill::av1 {
namespace {

int PriceOf(int probability) { return 15 * kBit - Log2In256ths(std::max(probability, 4)); }

template <int kSymbols>
void Price(const Cdf<kSymbols>& cdf, uint16_t* prices) {
  for (int i = 0; i < kSymbols; ++i) prices[i] = PriceOf(cdf.Of(i));
}

template <typename Cdfs, typename Row, size_t kCount>
void Price(const Cdfs (&cdfs)[kCount], Row (&prices)[kCount]) {
  for (size_t i = 0; i < kCount; ++i) Price(cdfs[i], prices[i]);
}

// A zigzag, which starts to the right.
void ListScan(int side, ScanPlace* places) {
  for (int sum = 0; sum < 2 * side - 1; ++sum) {
    for (int i = std::max(sum - side + 1, 0); i <= std::min(sum, side - 1); ++i) {
      const int row = sum % 2 == 1 ? i : sum - i;
      const int at = SquaresBefore(side) + row * side + sum - row;
      *places++ = {static_cast<uint8_t>(row), static_cast<uint8_t>(sum - row), kMatrices.luma[at],
                   side < 32 ? kMatrices.chroma[at] : uint8_t{32}};
    }
  }
}

void PriceLevels(const LevelCdfs& cdfs, int side, bool chroma, LevelPrices& prices) {
  const int size = SizeClass(side);
  Price(cdfs.all_zero[size][chroma ? kFirstChromaContext + 1 : 0], prices.all_zero);
  LevelCdfs::WithEnds(cdfs, side, chroma, [&](const auto& cdf) { Price(cdf, prices.end); });
  for (int i = 2; i <= EndClass(side * side); ++i) prices.end[i] += (i - 1) * kBit;
  Price(cdfs.last_base[size][chroma], prices.last_base);
  Price(cdfs.base[size][chroma], prices.base);
  Price(cdfs.range[size][chroma], prices.range);
}

Prices MakePrices(const LevelCdfs& levels) {
  Prices prices = {kTables};
  for (int side = 4; side <= 32; side *= 2) {
    ListScan(side, prices.scans + SquaresBefore(side));
    for (const bool chroma : {false, true})
      PriceLevels(levels, side, chroma, prices.levels[SizeClass(side)][chroma]);
  }
  const ModeCdfs& modes = kDefaultModeCdfs;
  Price(modes.y_mode, prices.y_mode);
  for (int mode = 0; mode < kLumaModes; ++mode) {
    int sum = 0;
    for (int i = 0; i < 25; ++i) sum += modes.y_mode[i / 5][i % 5].Of(mode);
    prices.y_mode_anywhere[mode] = PriceOf(sum / 25);
  }
  Price(modes.uv_mode, prices.uv_mode);
  Price(modes.angle_delta, prices.angle_delta);
  Price(modes.transform_type, prices.transform_type);
  Price(modes.cfl_signs, prices.cfl_signs);
  Price(modes.cfl_alpha, prices.cfl_alpha);
  return prices;
}

}  // namespace

const Prices& PricesFor(const Settings& settings) {
  static const auto all = [] {
    std::array<Prices, kQualityClasses> prices;
    std::ranges::transform(kDefaultLevelCdfs, prices.begin(), MakePrices);
    return prices;
  }();
  return all[QualityClass(settings.index)];
}

}  // namespace gridfill::av1
