// The arithmetic that the window filters' kernels share with the host, against brute force.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <random>
#include <vector>

#include "kernels/convolve/convolve.h"
#include "kernels/median/network.h"
#include "kernels/window/divider.h"
#include "kernels/window/surroundings.h"

namespace gridfill {
namespace {

struct Number {
  int value;
};
Number Min(Number a, Number b) { return {std::min(a.value, b.value)}; }
Number Max(Number a, Number b) { return {std::max(a.value, b.value)}; }

template <size_t kSize>
void CheckMedians() {
  std::mt19937 random(kSize);
  for (int trial = 0; trial < 3000; ++trial) {
    std::array<Number, kSize> rows[kSize + 1];
    std::vector<int> all;
    for (auto& row : rows) {
      for (Number& number : row)
        number.value = all.emplace_back(random() % (trial % 2 == 0 ? 2 : 999));
      row = Sorted(row);
    }
    const std::array<Number, 2> medians = TwoMedians(rows);
    for (size_t i = 0; i < 2; ++i) {
      std::vector<int> window(&all[i * kSize], all.data() + (i + kSize) * kSize);
      std::ranges::sort(window);
      ASSERT_EQ(medians[i].value, window[window.size() / 2]) << kSize << ", trial " << trial;
    }
  }
}

TEST(MedianNetworks, FindTheMediansOfBothWindows) {
  CheckMedians<3>();
  CheckMedians<5>();
  CheckMedians<7>();
}

TEST(Divider, IsExactBesideEveryKindOfMultiple) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 100'000; ++trial) {
    const uint32_t divisor = trial < 32 ? 1U << trial : 1 + (random() >> (1 + random() % 31));
    const uint32_t multiple = random() % (1U << 31) / divisor * divisor;
    for (const uint32_t value : {multiple, std::max(multiple, 1U) - 1, uint32_t{INT32_MAX}}) {
      ASSERT_EQ(Divider(divisor).Divide(value), value / divisor) << value << " by " << divisor;
    }
  }
}

TEST(Surroundings, AWordHoldsTheSamplesThatItCovers) {
  std::mt19937 random(1);
  alignas(16) uint8_t bytes[5 * 64];
  std::ranges::generate(bytes, [&] { return static_cast<uint8_t>(random()); });
  for (int trial = 0; trial < 20'000; ++trial) {
    const auto below = [&](int count) { return static_cast<int>(random() % count); };
    const ImageView image = {bytes,
                             1 + below(8),
                             1 + below(5),
                             64,
                             static_cast<int16_t>(1 + below(4)),
                             static_cast<int16_t>(1 + below(2))};
    const Surroundings around = {image, static_cast<Border>(below(5)), below(2) == 0};
    const int x_bytes = 4 * (below(60) - 20);
    const int y = below(20) - 8;
    uint8_t want[4];
    for (int i = 0; i < 4; i += image.sample_bytes) {
      const int sample = (x_bytes + i) / image.sample_bytes + 100 * image.channels;
      const int x = sample / image.channels - 100;
      const uint32_t value = image.sample_bytes == 1
                                 ? around.At<uint8_t>(x, y, sample % image.channels)
                                 : around.At<uint16_t>(x, y, sample % image.channels);
      std::memcpy(want + i, &value, image.sample_bytes);
    }
    ASSERT_EQ(around.WordAt(x_bytes, y), std::bit_cast<uint32_t>(want)) << trial;
  }
}

TEST(ConvolveByteWords, ShiftAColumnsWeightsDownForEachOfFourRows) {
  const int32_t column[] = {1, -2, 3};
  EXPECT_EQ(
      ConvolveByteWords(column, {1, 3}),
      (std::vector<uint32_t>{0x0003FE01, 0x03FE0100, 0xFE010000, 0x01000000, 0, 0, 3, 0x03FE}));
}

}  // namespace
}  // namespace gridfill
