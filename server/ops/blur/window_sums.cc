#include <algorithm>
#include <limits>
#include <vector>

#include "server/ops/blur/on_cpu.h"

namespace gridfill {
namespace {

__extension__ using Uint128 = unsigned __int128;

template <typename Sum, typename Value>
void AddScaled(Sum* __restrict sums, const Value* __restrict values, size_t count, Sum weight) {
  for (size_t i = 0; i < count; ++i) sums[i] += weight * values[i];
}

// A window that is longer than the image meets some pixels many times. This is the whole weight of
// the constant border, and then of each pixel.
std::vector<uint32_t> Folded(const Taps& taps, int centre, int length, Border border) {
  std::vector<uint32_t> weights(1 + length);
  for (int offset = -taps.radius(); offset <= taps.radius(); ++offset) {
    weights[1 + BorderIndex(centre + offset, length, border)] += taps.At(offset);
  }
  return weights;
}

// Works a row at a time: sums down the columns, then along those sums.
// Weighted, a pixel has a sum for each channel and one more for the mask. A colour is summed times
// alpha and mask, and alpha times the mask.
template <typename Sample, typename ColumnSum, typename Sum, bool kWeighted>
class RowSummer {
 public:
  RowSummer(const ImageView& input, const Window& window, bool weigh_by_alpha,
            const ImageView* mask, Rect rect)
      : input_(input),
        filter_(window.filter),
        box_(!window.gaussian),
        by_alpha_(weigh_by_alpha),
        mask_(mask),
        rect_(rect),
        channels_(input.channels),
        planes_(channels_ + (kWeighted ? 1 : 0)) {
    const int radius = filter_.x.radius();
    const Rect columns = filter_.ColumnsUnder(rect, input.width);
    left_ = columns.x;
    right_ = columns.x + columns.width;
    columns_.resize((right_ - left_) * planes_);
    line_.resize((rect.width + 2 * radius) * planes_);
    sums_.resize(rect.width * planes_);
    if (int64_t{rect.width} * input.width < 2 * radius) {
      for (int x = rect.x; x < rect.right(); ++x)
        folded_.push_back(Folded(filter_.x, x, input.width, filter_.border));
    }

    std::vector<Sample> border(channels_);
    if (filter_.opaque_border) border.back() = std::numeric_limits<Sample>::max();
    AddPixel(border.data(), mask == nullptr ? 1 : 255, 1, border_terms_);
  }

  void Run(const ImageView& output) {
    for (int y = rect_.y; y < rect_.y + rect_.height; ++y) {
      SumColumns(y);
      folded_.empty() ? SumLine() : SumFoldedLine();
      Divide(input_.Row<Sample>(y) + rect_.x * channels_,
             output.Row<Sample>(y) + rect_.x * channels_);
    }
  }

 private:
  void AddPixel(const Sample* pixel, ColumnSum mask, ColumnSum weight, ColumnSum* sums) const {
    const int last = channels_ - 1;
    const ColumnSum masked = kWeighted ? weight * mask : weight;
    const ColumnSum for_colour = by_alpha_ ? masked * pixel[last] : masked;
    for (int c = 0; c < last; ++c) sums[c] += for_colour * pixel[c];
    sums[last] += masked * pixel[last];
    if (kWeighted) sums[channels_] += masked;
  }

  void AddRow(int position, ColumnSum weight) {
    const int y = BorderIndex(position, input_.height, filter_.border);
    ColumnSum* sums = columns_.data();
    if (y < 0) {
      for (int x = left_; x < right_; ++x, sums += planes_)
        AddScaled(sums, border_terms_, planes_, weight);
    } else if (!kWeighted) {
      AddScaled(sums, input_.Row<Sample>(y) + left_ * channels_, columns_.size(), weight);
    } else {
      for (int x = left_; x < right_; ++x, sums += planes_) {
        AddPixel(input_.Row<Sample>(y) + x * channels_, mask_ == nullptr ? 1 : mask_->Row(y)[x],
                 weight, sums);
      }
    }
  }

  void SumColumns(int y) {
    const int radius = filter_.y.radius();
    if (box_ && y > rect_.y) {  // slides down; unsigned arithmetic makes -1 subtract
      AddRow(y + radius, 1);
      AddRow(y - radius - 1, static_cast<ColumnSum>(-1));
      return;
    }
    std::ranges::fill(columns_, 0);
    if (2 * radius < input_.height) {
      for (int offset = -radius; offset <= radius; ++offset) {
        if (const uint32_t weight = filter_.y.At(offset)) AddRow(y + offset, weight);
      }
      return;
    }
    for (int row = -1;
         const uint32_t weight : Folded(filter_.y, y, input_.height, filter_.border)) {
      if (weight != 0) AddRow(row, weight);
      ++row;
    }
  }

  // For an image much narrower than the window.
  void SumFoldedLine() {
    std::ranges::fill(sums_, 0);
    for (Sum* sums = sums_.data(); const std::vector<uint32_t>& weights : folded_) {
      for (int c = 0; c < planes_; ++c) sums[c] = Sum{weights[0]} * border_terms_[c] * sum_y_;
      for (int x = left_; x < right_; ++x) {
        AddScaled(sums, &columns_[(x - left_) * planes_], planes_, Sum{weights[x + 1]});
      }
      sums += planes_;
    }
  }

  void SumLine() {
    const int radius = filter_.x.radius();
    for (int i = 0, run; i < rect_.width + 2 * radius; i += run) {
      const int position = rect_.x - radius + i;
      const int x = BorderIndex(position, input_.width, filter_.border);
      run = x >= 0 && x == position ? std::min(right_ - x, rect_.width + 2 * radius - i) : 1;
      if (x >= 0) {
        std::copy_n(&columns_[(x - left_) * planes_], run * planes_, &line_[i * planes_]);
      } else {
        for (int c = 0; c < planes_; ++c) line_[i * planes_ + c] = border_terms_[c] * sum_y_;
      }
    }

    // A box sums its first pixel, and slides along from there.
    const size_t summed = box_ ? planes_ : sums_.size();
    std::fill_n(sums_.begin(), summed, 0);
    for (int i = 0; i <= 2 * radius; ++i) {
      const Sum weight = filter_.x.weights[i];
      if (weight != 0) AddScaled(sums_.data(), &line_[i * planes_], summed, weight);
    }
    for (size_t i = summed; i < sums_.size(); ++i) {
      sums_[i] = sums_[i - planes_] + line_[i + 2 * radius * planes_] - line_[i - planes_];
    }
  }

  void Divide(const Sample* in, Sample* out) const {
    if (!kWeighted) {
      const auto divisor = static_cast<Sum>(filter_.divisor());
      for (const Sum sum : sums_) *out++ = RoundedQuotient(sum, divisor);
      return;
    }
    for (size_t i = 0; i < sums_.size(); i += planes_) {
      const Sum* sums = &sums_[i];
      const Sum mask_sum = sums[channels_];
      for (int c = 0; c < channels_; ++c, ++in) {
        const Sum divisor = by_alpha_ && c < channels_ - 1 ? sums[channels_ - 1] : mask_sum;
        *out++ = mask_sum == 0 ? *in : static_cast<Sample>(RoundedQuotient(sums[c], divisor));
      }
    }
  }

  const ImageView& input_;
  const Filter& filter_;
  const uint32_t sum_y_ = filter_.y.sum();
  const bool box_;
  const bool by_alpha_;
  const ImageView* const mask_;
  const Rect rect_;
  const int channels_;
  const int planes_;
  int left_;  // the columns that are summed
  int right_;
  ColumnSum border_terms_[5] = {};
  std::vector<ColumnSum> columns_;
  std::vector<ColumnSum> line_;  // the columns under one row of windows, borders included
  std::vector<Sum> sums_;
  std::vector<std::vector<uint32_t>> folded_;  // for each column of results, or empty
};

}  // namespace

void SumWindows(const ImageView& input, const Window& window, bool weigh_by_alpha,
                const ImageView* mask, Rect rect, const ImageView& output) {
  const auto run = [&]<typename Sample, typename ColumnSum, typename Sum, bool kWeighted>() {
    RowSummer<Sample, ColumnSum, Sum, kWeighted>(input, window, weigh_by_alpha, mask, rect)
        .Run(output);
  };
  const bool weighted = weigh_by_alpha || mask != nullptr;
  if (input.sample_bytes == 1) {
    weighted ? run.operator()<uint8_t, uint64_t, uint64_t, true>()
             : run.operator()<uint8_t, uint32_t, uint32_t, false>();
  } else {
    weighted ? run.operator()<uint16_t, uint64_t, Uint128, true>()
             : run.operator()<uint16_t, uint32_t, uint64_t, false>();
  }
}

}  // namespace gridfill
