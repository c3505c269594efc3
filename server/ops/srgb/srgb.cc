#include "server/ops/srgb/srgb.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "kernels/srgb/srgb.h"
#include "server/codec/byte_order.h"

namespace gridfill {
namespace {

constexpr int kCpuNsPerPixel = 10;
constexpr double kGpuNsPerPixel = 0.02;

void AddCurve(std::span<const float> ends, double scale, std::vector<int32_t>& table) {
  for (const float end : ends) table.push_back(static_cast<int32_t>(std::lround(end * scale)));
  table.push_back(table.back());
}

std::vector<int32_t> MakeTable(const codec::MatrixProfile& profile) {
  static const auto* const srgb_curve = [] {
    auto* words = new std::vector<int32_t>;
    AddCurve(codec::LinearToSrgb(1 << kSrgbCurveBits), 65535.0 * 256, *words);
    return words;
  }();
  std::vector<int32_t> table;
  table.reserve(kInputCurvesOffsetWords + 3 * (profile.to_linear[0].size() + 1));
  for (const double factor : profile.matrix) {
    // The bound keeps a nonsensical profile's factors within a word.
    const double bounded = std::clamp(factor, -1000.0, 1000.0);
    table.push_back(static_cast<int32_t>(std::lround(bounded * (1 << kSrgbMatrixBits))));
  }
  table.insert(table.end(), srgb_curve->begin(), srgb_curve->end());
  for (const std::vector<float>& curve : profile.to_linear) {
    AddCurve(curve, 1 << kLinearBits, table);
  }
  return table;
}

class SrgbOp : public Op {
 public:
  SrgbOp(const codec::MatrixProfile& profile, const OpContext& context)
      : table_(MakeTable(profile)), layout_(context.input), on_gpu_(context.on_gpu()) {}

  ImageLayout output() const override { return layout_; }
  Needs needs() const override {
    const double pixel_ns = on_gpu_ ? kGpuNsPerPixel : kCpuNsPerPixel;
    return {.host_bytes = 2 * table_bytes(),
            .cost_ns = static_cast<int64_t>(pixel_ns * static_cast<double>(layout_.pixels()))};
  }
  int64_t table_bytes() const override { return std::ssize(table_) * int64_t{sizeof(int32_t)}; }
  absl::Cord table() const override {
    return absl::Cord(codec::View(table_.data(), table_bytes()));
  }

  Bands CpuWork(const OpImages& images) override {
    Bands bands;
    AddRowBands(bands, images.output.whole(), int64_t{kCpuNsPerPixel} * layout_.width,
                [params = ParamsFor(images)](Rect band) {
                  for (int y = band.y; y < band.bottom(); ++y) {
                    for (int x = 0; x < band.width; ++x) ToSrgb(params, x, y);
                  }
                });
    return bands;
  }

  Rounds GpuWork(const OpImages& images) override {
    Rounds rounds(1);
    AddBands(SrgbVariant(), ParamsFor(images), images.output.whole(), kGpuNsPerPixel, rounds[0]);
    return rounds;
  }

 private:
  static SrgbParams ParamsFor(const OpImages& images) {
    return {images.input, images.output, reinterpret_cast<const int32_t*>(images.table)};
  }

  const std::vector<int32_t> table_;
  const ImageLayout layout_;
  const bool on_gpu_;
};

}  // namespace

std::unique_ptr<Op> MatrixToSrgb(const codec::MatrixProfile& profile, const OpContext& context) {
  return std::make_unique<SrgbOp>(profile, context);
}

}  // namespace gridfill
