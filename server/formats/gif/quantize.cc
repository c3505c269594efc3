#include "server/formats/gif/quantize.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <tuple>
#include <utility>

namespace gridfill::codec {
namespace {

constexpr int kPixelsPerPoll = 1 << 16;

struct Counted {
  Rgba color;
  ColorCounts::Sum sum;
};

// Colours that will share an entry.
struct Box {
  explicit Box(std::span<Counted> own) : colors(own) {
    for (const Counted& counted : colors) total.Add(counted.sum);
    for (int c = 0; c < 3; ++c) {
      // Integer sums do not depend on the colours' order, which is a hash table's.
      int64_t sum = 0, squares = 0;
      for (const Counted& counted : colors) {
        const int64_t value = counted.color[c];
        sum += value * counted.sum.pixels;
        squares += value * value * counted.sum.pixels;
      }
      const double mean = static_cast<double>(sum) / static_cast<double>(total.pixels);
      const double spread = static_cast<double>(squares) - static_cast<double>(sum) * mean;
      if (colors.size() == 1 || spread <= error) continue;
      error = spread;
      axis = c;
      cut = mean;
    }
  }

  std::span<Counted> colors;
  ColorCounts::Sum total;
  int axis = 0;      // the channel that varies most
  double cut = 0;    // the mean in that channel
  double error = 0;  // the sum of squared differences from that
};

int SquaredDistance(Rgba a, Rgba b) {
  int sum = 0;
  for (int c = 0; c < 3; ++c) sum += (a[c] - b[c]) * (a[c] - b[c]);
  return sum;
}

// Texture hides a palette's steps by itself, and dither would only add bytes there.
bool IsSmooth(std::span<const Rgba> pixels, int width, int64_t at) {
  constexpr int kMostSquaredStep = 3 * 4 * 4;
  const auto is_near = [&](int64_t other) {
    return pixels[other] == kHole || SquaredDistance(pixels[at], pixels[other]) <= kMostSquaredStep;
  };
  return (at % width == 0 || is_near(at - 1)) && (at < width || is_near(at - width));
}

}  // namespace

Rgba ColorCounts::Sum::Mean() const {
  const auto mean = [&](int c) {
    return static_cast<uint8_t>((channels[c] + pixels / 2) / pixels);
  };
  return {mean(0), mean(1), mean(2), 255};
}

void ColorCounts::Sum::Add(const Sum& more) {
  pixels += more.pixels;
  for (int c = 0; c < 3; ++c) channels[c] += more.channels[c];
}

uint32_t ColorCounts::KeyOf(Rgba color) const {
  return std::bit_cast<uint32_t>(color) & 0x010101U * (255 << dropped_bits_ & 255);
}

void ColorCounts::Add(std::span<const Rgba> pixels, ShouldStop should_stop) {
  constexpr size_t kMostColors = 1 << 15;
  for (int64_t seen = 0; const Rgba pixel : pixels) {
    if (++seen % kPixelsPerPoll == 0 && should_stop()) break;
    if (pixel == kHole) continue;
    sums_[KeyOf(pixel)].Add({1, {pixel[0], pixel[1], pixel[2]}});
    while (sums_.size() > kMostColors) {
      ++dropped_bits_;
      for (const auto& [key, sum] : std::exchange(sums_, {})) sums_[KeyOf(sum.Mean())].Add(sum);
    }
  }
}

std::vector<Rgba> ColorCounts::Reduce(int entries) const {
  if (sums_.empty()) return {{0, 0, 0, 255}};
  std::vector<Counted> colors;
  colors.reserve(sums_.size());
  for (const auto& [key, sum] : sums_) colors.push_back({sum.Mean(), sum});

  // The box with the largest error is cut at its mean, until the palette is full.
  std::vector<Box> boxes = {Box(colors)};
  while (std::ssize(boxes) < entries) {
    Box& worst = *std::ranges::max_element(boxes, {}, &Box::error);
    const std::span<Counted> all = worst.colors;
    const std::span<Counted> upper = std::ranges::partition(
        all, [&](const Counted& counted) { return counted.color[worst.axis] <= worst.cut; });
    if (upper.empty() || upper.size() == all.size()) break;
    worst = Box(all.first(all.size() - upper.size()));
    boxes.emplace_back(upper);
  }
  std::vector<Rgba> palette(boxes.size());
  std::ranges::transform(boxes, palette.begin(), [](const Box& box) { return box.total.Mean(); });
  return palette;
}

GifPalette::GifPalette(std::vector<Rgba> colors) : colors_(std::move(colors)) {
  std::ranges::sort(colors_, {}, [](Rgba color) { return std::pair(color[1], color); });
}

int GifPalette::Nearest(Rgba color) {
  Match& match = recent_[std::bit_cast<uint32_t>(color) * 0x9E3779B1 >> (32 - kRecentBits)];
  if (match.color == color) return match.index;
  match.color = color;
  const int start = static_cast<int>(
      std::ranges::lower_bound(colors_, color[1], {}, [](Rgba own) { return own[1]; }) -
      colors_.begin());
  int least = INT32_MAX;
  for (const int step : {1, -1}) {
    for (int i = step > 0 ? start : start - 1; i >= 0 && i < std::ssize(colors_); i += step) {
      const int green = colors_[i][1] - color[1];
      if (green * green >= least) break;  // and so are all beyond it
      const int distance = SquaredDistance(colors_[i], color);
      if (distance < least) std::tie(least, match.index) = std::pair(distance, i);
    }
  }
  return match.index;
}

int64_t GifPalette::Error(std::span<const Rgba> pixels, ShouldStop should_stop) {
  int64_t error = 0;
  for (int64_t seen = 0; const Rgba pixel : pixels) {
    if (++seen % kPixelsPerPoll == 0 && should_stop()) break;
    if (pixel != kHole) error += SquaredDistance(pixel, colors_[Nearest(pixel)]);
  }
  return error;
}

// Floyd and Steinberg's error diffusion, in sixteenths of a level.
std::vector<uint8_t> GifPalette::Map(std::span<const Rgba> pixels, int width,
                                     ShouldStop should_stop) {
  // A colour this near its entry is left flat. The bound on errors keeps them from piling up where
  // no entry can cancel them.
  constexpr int kUnseenSquaredError = 3, kMostError = 24;
  std::vector<uint8_t> indices(pixels.size(), static_cast<uint8_t>(colors_.size()));
  std::vector<std::array<int, 3>> errors(width + 2), below(width + 2);
  for (int64_t start = 0; start < std::ssize(pixels) && !should_stop(); start += width) {
    errors.swap(below);
    std::ranges::fill(below, std::array<int, 3>());
    for (int x = 0; x < width; ++x) {
      Rgba color = pixels[start + x];
      if (color == kHole) continue;
      uint8_t& index = indices[start + x] = Nearest(color);
      if (SquaredDistance(color, colors_[index]) <= kUnseenSquaredError ||
          !IsSmooth(pixels, width, start + x)) {
        continue;
      }
      for (int c = 0; c < 3; ++c)
        color[c] = std::clamp(color[c] + ((errors[x + 1][c] + 8) >> 4), 0, 255);
      index = Nearest(color);
      for (int c = 0; c < 3; ++c) {
        const int error = std::clamp(color[c] - colors_[index][c], -kMostError, kMostError);
        errors[x + 2][c] += 7 * error;
        below[x][c] += 3 * error;
        below[x + 1][c] += 5 * error;
        below[x + 2][c] += error;
      }
    }
  }
  return indices;
}

}  // namespace gridfill::codec
