// Each formula here keeps the order of operations that gives Pillow's weights to the last bit.
#include "kernels/resize/weights.h"

#include <cmath>
#include <numbers>
#include <numeric>
#include <span>

namespace gridfill {
namespace {

double Sinc(double x) {
  return x == 0 ? 1 : std::sin(x * std::numbers::pi) / (x * std::numbers::pi);
}

// How far the filter reaches each way, in the larger of an input pixel and an output pixel.
int Radius(ResampleFilter filter) { return 1 + static_cast<int>(filter); }

double Evaluate(ResampleFilter filter, double x) {
  if (filter == ResampleFilter::kLanczos) return x >= -3 && x < 3 ? Sinc(x) * Sinc(x / 3) : 0;
  x = std::abs(x);
  if (filter == ResampleFilter::kBilinear) return x < 1 ? 1 - x : 0;
  // Keys' cubic, with a = -0.5.
  if (x < 1) return (1.5 * x - 2.5) * x * x + 1;
  return x < 2 ? (((x - 5) * x + 8) * x - 4) * -0.5 : 0;
}

double Scale(const ResampleAxis& axis) { return axis.from / static_cast<double>(axis.to); }
double Stretch(const ResampleAxis& axis) { return std::max(Scale(axis), 1.0); }
double Centre(const ResampleAxis& axis, int output) {
  return (static_cast<double>(axis.skipped + output) + 0.5) * Scale(axis);
}

void FillRow(const ResampleAxis& axis, int output, std::vector<double>& reals, uint32_t* row) {
  const Rect inputs = axis.InputsOf(output);
  row[0] = inputs.x;
  row[1] = inputs.width;
  const double centre = Centre(axis, output);
  const double shrink = 1 / Stretch(axis);
  reals.resize(inputs.width);
  for (int i = 0; i < inputs.width; ++i)
    reals[i] = Evaluate(axis.filter, (inputs.x + i - centre + 0.5) * shrink);
  const double total = std::accumulate(reals.begin(), reals.end(), 0.0);
  const std::span weights(reinterpret_cast<int32_t*>(row + kTableHeadWords), inputs.width);
  double carried = 0;  // what the weights so far have been rounded by
  for (int i = 0; i < inputs.width; ++i) {
    const double wanted = reals[i] / total * (1 << kWeightBits) + carried;
    weights[i] = static_cast<int32_t>(wanted + std::copysign(0.5, wanted));
    if (axis.exact_sum) carried = wanted - weights[i];
  }
}

}  // namespace

int ResampleAxis::most_taps() const {
  return std::min(2 * static_cast<int>(std::ceil(Radius(filter) * Stretch(*this))) + 1, from);
}

Rect ResampleAxis::InputsOf(int output) const {
  const double reach = Radius(filter) * Stretch(*this);
  const double centre = Centre(*this, output);
  const auto truncate = [](double value) { return static_cast<int>(value); };
  const int first = std::max(truncate(centre - reach + 0.5), 0);
  return {.x = first, .width = std::min(truncate(centre + reach + 0.5), from) - first};
}

std::vector<uint32_t> WeightTable(const ResampleAxis& axis) {
  const size_t row_words = kTableHeadWords + axis.most_taps();
  std::vector<uint32_t> table(axis.kept * row_words);
  std::vector<double> reals;
  for (int output = 0; output < axis.kept; ++output)
    FillRow(axis, output, reals, &table[output * row_words]);
  return table;
}

std::vector<uint32_t> PackedWeightTable(const ResampleAxis& axis) {
  const size_t most_groups = CeilDiv(axis.most_taps() + 3, 4);
  std::vector<uint32_t> table(4 * (1 + most_groups) * axis.kept);
  std::vector<uint32_t> row(kTableHeadWords + axis.most_taps());
  std::vector<double> reals;
  for (int output = 0; output < axis.kept; ++output) {
    FillRow(axis, output, reals, row.data());
    const uint32_t lead = row[0] % 4;  // inputs of the first group that this output does not read
    table[4 * output] = row[0] / 4;
    table[4 * output + 1] = CeilDiv(lead + row[1], 4u);
    for (uint32_t i = lead; i < lead + row[1]; ++i) {
      auto weight = static_cast<int32_t>(row[kTableHeadWords + i - lead]);
      uint32_t* bytes = &table[4 * ((1 + i / 4) * axis.kept + output)];
      for (int place = 0; place < 3; ++place) {
        bytes[place] |= static_cast<uint32_t>(weight & 255) << 8 * (i % 4);
        weight = (weight + 128) >> 8;  // a byte from 128 on counts as negative, and so borrows
      }
    }
  }
  return table;
}

}  // namespace gridfill
