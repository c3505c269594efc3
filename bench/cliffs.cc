#include "bench/cliffs.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <iostream>
#include <random>
#include <span>

#include "absl/strings/str_format.h"
#include "absl/strings/substitute.h"
#include "bench/blur_calls.h"
#include "gridfill/client.h"
#include "server/base/status.h"
#include "server/ops/variants.h"

namespace gridfill {
namespace {

// Neighbours whose times differ by more than this, beyond the ratio of their sizes, are marked.
constexpr double kCliffRatio = 3;
// Below this, a time is mostly fixed costs.
constexpr double kLeastUs = 100;

std::string RandomBytes(int64_t size_bytes) {
  std::minstd_rand random(1);
  std::string bytes(size_bytes, 0);
  std::ranges::generate(bytes, [&] { return static_cast<char>(random() >> 8); });
  return bytes;
}

v1::ProcessRequest RequestOn(const ImageLayout& layout) {
  v1::ProcessRequest request;
  v1::RawImage& raw = *request.mutable_image()->mutable_raw();
  raw.set_width(layout.width);
  raw.set_height(layout.height);
  raw.set_pixel_format(static_cast<v1::PixelFormat>(1 + static_cast<int>(layout.format)));
  raw.set_sample_type(static_cast<v1::SampleType>(layout.sample_bytes));
  raw.set_data(RandomBytes(layout.size_bytes()));
  request.add_steps();
  return request;
}

// On a GPU, the kernels alone.
template <typename Response>
absl::StatusOr<double> TimeUs(const absl::StatusOr<Response>& response) {
  RETURN_IF_ERROR(response.status());
  const v1::LaunchMetrics& metrics = response->metrics();
  double kernels_us = 0;
  for (const v1::Launch& launch : metrics.launches()) kernels_us += launch.kernel_us();
  return metrics.launches().empty() ? metrics.compute_us() : kernels_us;
}

// The work may grow with the value to the power of `growth`.
absl::Status PrintSeries(std::string_view name, std::span<const int> values, int growth,
                         const std::function<absl::StatusOr<double>(int)>& time_us) {
  std::string line = absl::StrFormat("%-46s", name);
  double last_us = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    ASSIGN_OR_RETURN(double best_us, time_us(values[i]));
    if (best_us < 100'000) {
      ASSIGN_OR_RETURN(const double again_us, time_us(values[i]));
      best_us = std::min(best_us, again_us);
    }
    const double ratio = std::max(best_us, kLeastUs) / std::max(last_us, kLeastUs);
    const bool cliff =
        i > 0 && (ratio < 1 / kCliffRatio ||
                  ratio > kCliffRatio * std::pow(1.0 * values[i] / values[i - 1], growth));
    absl::StrAppendFormat(&line, " %s%d: %.2f", cliff ? "CLIFF " : "", values[i], best_us / 1000);
    last_us = best_us;
  }
  std::cout << line << '\n' << std::flush;
  return absl::OkStatus();
}

absl::Status SweepWindows(const Client& client) {
  const std::pair<const char*, std::vector<int>> steps[] = {
      {"gaussian { sigma: $0 }", {1, 2, 5, 6, 10, 11, 21, 22, 43, 64, 65, 85, 100, 300}},
      {"box { size: $0 }", {3, 33, 35, 129, 131, 255, 257, 511, 513, 515, 2401}},
      {"median { size: $0 }", {3, 5, 7, 9, 11, 15, 31}},
      {"pixelate { cell: $0 }", {2, 4, 16, 64, 256, 1024}}};
  const std::pair<const char*, ImageLayout> images[] = {
      {"512x512 RGB", {512, 512, PixelFormat::kRgb}},
      {"1x65535 RGB", {1, 65535, PixelFormat::kRgb}},
      {"65535x1 RGB", {65535, 1, PixelFormat::kRgb}},
      {"512x512 RGBA", {512, 512, PixelFormat::kRgba}},
      {"512x512 16-bit", {512, 512, PixelFormat::kRgb, 2}}};
  for (const auto& [step, values] : steps) {
    for (const auto& [image, layout] : images) {
      v1::ProcessRequest request = RequestOn(layout);
      RETURN_IF_ERROR(PrintSeries(
          absl::StrCat(image, ", ", absl::Substitute(step, "N")), values, 2, [&](int value) {
            *request.mutable_steps(0) = Sample(layout, absl::Substitute(step, value)).step;
            return TimeUs(client.Process(request));
          }));
    }
  }
  return absl::OkStatus();
}

absl::Status SweepRegions(const Client& client) {
  v1::ProcessRequest request = RequestOn(kFullHd);
  v1::Step& step = *request.mutable_steps(0);
  step.mutable_gaussian()->set_sigma(20);
  RETURN_IF_ERROR(PrintSeries("1080p, sigma 20, whole", {{1}}, 1,
                              [&](int) { return TimeUs(client.Process(request)); }));
  return PrintSeries("1080p, sigma 20, N regions of 8x8", {{1, 10, 100, 1000, 10'000}}, 1,
                     [&](int count) {
                       std::mt19937 random(1);
                       step.clear_regions();
                       for (int i = 0; i < count; ++i) {
                         v1::Rect& rect = *step.mutable_regions()->add_rects();
                         rect.set_x(static_cast<int>(random() % kFullHd.width));
                         rect.set_y(static_cast<int>(random() % kFullHd.height));
                         rect.set_width(8);
                         rect.set_height(8);
                       }
                       return TimeUs(client.Process(request));
                     });
}

absl::Status SweepProducts(const Client& client) {
  constexpr int kSide = 2048;
  const auto set = [](v1::Matrix& matrix, int rows, int cols) {
    matrix.set_rows(rows);
    matrix.set_cols(cols);
    matrix.set_data(std::string(int64_t{4} * rows * cols, '?'));  // each is about 0.75
  };
  for (const char side : {'m', 'k', 'n'}) {
    const std::string name = absl::StrFormat("product of side %d, with %c = N", kSide, side);
    RETURN_IF_ERROR(PrintSeries(name, {{1, 10, 50, 99, 100, 129, 200}}, 1, [&](int value) {
      const auto length = [&](char own) { return own == side ? value : kSide; };
      v1::MatMulRequest request;
      set(*request.mutable_a(), length('m'), length('k'));
      set(*request.mutable_b(), length('k'), length('n'));
      return TimeUs(client.MatMul(request));
    }));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status RunCliffs(const std::string& backend) {
  ASSIGN_OR_RETURN(const auto server, StartServer(backend));
  const Client client({.server = server->address()});
  std::cout << "N: milliseconds, on " << backend << "\n";
  RETURN_IF_ERROR(SweepWindows(client));
  RETURN_IF_ERROR(SweepRegions(client));
  return SweepProducts(client);
}

}  // namespace gridfill
