// A progressive JPEG, on the GPU.

#include "kernels/jpeg/progressive/progressive.h"

#include "kernels/grid/rows.h"
#include "server/formats/jpeg/gpu/decode.h"

namespace gridfill {
namespace {

// The time until the walk ends. It takes very little of the card meanwhile.
constexpr int64_t kWalkNsPerByte = 100;

class WalkOp : public GpuOp {
 public:
  WalkOp(const JpegFrame& frame, int file_bytes, int entry_count)
      : frame_(frame), file_bytes_(file_bytes), entry_count_(entry_count) {}

  ImageLayout output() const override {
    return AsRow(ProgressiveIndex::SizeBytes(frame_, file_bytes_, entry_count_));
  }
  // It has no cost, so that the load cannot decide whether a request passes the limit on cost.
  Needs needs() const override { return {.host_bytes = file_bytes_}; }
  Rounds GpuWork(const OpImages& images) override {
    const WalkScansParams params = {images.input.data, file_bytes_,
                                    ProgressiveIndex::At(frame_, file_bytes_, images.output.data)};
    const auto cost_ns = static_cast<double>(kWalkNsPerByte * file_bytes_);
    Round round = Reporting(RowsRound(WalkScansVariant(), params, 1, cost_ns), images.report);
    round[0].runs_long = true;
    return {std::move(round)};
  }
  std::string_view Failure(uint64_t report) const override { return report == 0 ? "" : kUnproved; }

 private:
  const JpegFrame frame_;
  const int file_bytes_;
  const int entry_count_;
};

class ProgressiveFile : public GpuJpeg {
 public:
  explicit ProgressiveFile(const codec::ProgressiveJpeg& file)
      : GpuJpeg(file.frame, file.quantization, file.bytes), entry_count_(file.entry_count) {}

  bool progressive() const override { return true; }
  std::unique_ptr<GpuOp> MakeIndexOp() const override {
    return std::make_unique<WalkOp>(frame(), file_bytes(), entry_count_);
  }

  double block_ns() const override { return 1; }
  const Variant& BlocksVariant(VariantChooser&) const override {
    return ProgressiveBlocksVariant();
  }
  void AddBlocks(const Variant& variant, uint8_t* index, uint8_t* planes, Rect units,
                 Round& round) const override {
    AddBands(variant, BlocksParams<ProgressiveIndex>{IndexAt(index), planes, units},
             {0, 0, 1, static_cast<int>(units.area())}, block_ns() * frame().unit_blocks(), round);
  }
  Round Carry(uint8_t* index, const uint8_t* marked, Coefficients output) const override {
    return RowsRound(ProgressiveCarryVariant(),
                     CarryParams<ProgressiveIndex>{IndexAt(index), marked, output},
                     frame().blocks(), block_ns() * frame().blocks());
  }

 private:
  int file_bytes() const { return static_cast<int>(upload().stride_bytes); }
  ProgressiveIndex IndexAt(uint8_t* index) const {
    return ProgressiveIndex::At(frame(), file_bytes(), index);
  }

  const int entry_count_;
};

}  // namespace

std::unique_ptr<GpuJpeg> GpuJpeg::Progressive(const codec::ProgressiveJpeg& file) {
  return std::make_unique<ProgressiveFile>(file);
}

}  // namespace gridfill
