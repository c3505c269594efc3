#include "server/ops/webp/to_yuv.h"

#include "kernels/grid/rows.h"
#include "kernels/webp/yuv.h"

namespace gridfill {
namespace {

constexpr double kNsPerPixel = 0.005;

class ToYuvOp : public GpuOp {
 public:
  explicit ToYuvOp(const ImageLayout& input) : input_(input) {}

  ImageLayout output() const override { return AsRow(YuvPlanes{input_.size()}.Bytes(3)); }
  Needs needs() const override {
    return {.cost_ns = static_cast<int64_t>(kNsPerPixel * input_.pixels())};
  }
  Rounds GpuWork(const OpImages& images) override {
    static const auto* const gamma = new Constants(AsConstants(ChromaGamma::Make()));
    const YuvPlanes planes = {input_.size(), images.output.data};
    const auto [width, height] = planes.chroma_size();
    Rounds rounds(1);
    AddBands(ToYuvVariant(), ToYuvParams{images.input, input_.blue_first(), planes},
             {0, 0, width, height}, 4 * kNsPerPixel, rounds[0], *gamma);
    return rounds;
  }

 private:
  const ImageLayout input_;
};

}  // namespace

bool ConvertsOnGpu(const ImageLayout& layout, const EncodeOptions& options) {
  return options.format == FileFormat::kWebp && !options.lossless_webp &&
         options.animation.frames() == 1 && layout.channels() == 3 && layout.sample_bytes == 1;
}

std::unique_ptr<GpuOp> ToWebpPlanes(const ImageLayout& input) {
  return std::make_unique<ToYuvOp>(input);
}

}  // namespace gridfill
