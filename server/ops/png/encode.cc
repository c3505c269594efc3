#include "server/ops/png/encode.h"

#include <algorithm>
#include <string>
#include <utility>

#include "kernels/png/deflate.h"
#include "server/codec/icc.h"
#include "server/codec/png/encode.h"

namespace gridfill {
namespace {

constexpr int64_t kLeastBytes = 128 << 10;

class DeflateOp : public GpuOp {
 public:
  explicit DeflateOp(const ImageLayout& input)
      : sizes_{input.ViewAt(nullptr), input.blue_first()} {}

  ImageLayout output() const override { return AsRow(int64_t{4} * sizes_.output_words()); }
  Needs needs() const override {
    return {.scratch_bytes = sizes_.scratch_bytes(), .cost_ns = DeflateCostNs(sizes_)};
  }
  Rounds GpuWork(const OpImages& images) override {
    DeflateParams params = sizes_;
    params.input = images.input;
    params.stream = images.scratch;
    params.hints = reinterpret_cast<uint16_t*>(images.scratch + params.hints_at());
    params.chunks = reinterpret_cast<DeflateChunk*>(images.scratch + params.chunks_at());
    params.output = images.output.Row<uint32_t>(0);
    return DeflateRounds(params, &written_bytes_);
  }
  const uint64_t* written_bytes() const override { return &written_bytes_; }
  std::string_view failure() const override { return written_bytes_ == 0 ? "overflow" : ""; }

 private:
  const DeflateParams sizes_;  // without its pointers
  uint64_t written_bytes_ = 0;
};

}  // namespace

bool DeflatesOnGpu(const ImageLayout& layout, const EncodeOptions& options) {
  return options.format == FileFormat::kPng && !options.small && options.animation.frames() == 1 &&
         layout.size_bytes() >= kLeastBytes && layout.size_bytes() <= kMaxDeflateBytes;
}

std::unique_ptr<GpuOp> DeflateToPng(const ImageLayout& input) {
  return std::make_unique<DeflateOp>(input);
}

absl::StatusOr<absl::Cord> FinishPng(const ImageLayout& layout, absl::Cord deflated,
                                     const EncodeOptions& options) {
  std::string checksum(deflated.Subcord(0, 4));
  std::ranges::reverse(checksum);
  deflated.RemovePrefix(4);
  // zlib's header, and an empty block that is marked as the last (RFC 1950).
  deflated.Prepend("\x78\x01");
  deflated.Append(std::string("\x03\x00", 2) + checksum);
  EncodeOptions checked = options;
  checked.icc_profile = codec::ProfileFor(layout, options.icc_profile);
  return codec::AroundImageData(layout, deflated, checked);
}

}  // namespace gridfill
