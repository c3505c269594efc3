// A JPEG of one scan, on the GPU.

#include "kernels/grid/rows.h"
#include "kernels/jpeg/decode/pixels.h"
#include "server/formats/jpeg/gpu/decode.h"
#include "server/formats/jpeg/gpu/tuning.h"

namespace gridfill {
namespace {

class IndexOp : public GpuOp {
 public:
  IndexOp(const JpegTables& tables, const IndexLayout& layout, int64_t cost_ns)
      : tables_(tables), layout_(layout), cost_ns_(cost_ns) {}

  ImageLayout output() const override { return AsRow(layout_.index_bytes()); }
  Needs needs() const override {
    return {.scratch_bytes = layout_.scratch_bytes(), .cost_ns = cost_ns_};
  }
  Rounds GpuWork(const OpImages& images) override {
    return IndexRounds(layout_.ParamsAt(images.input.data, images.output.data, images.scratch),
                       tables_, images.report);
  }
  std::string_view Failure(uint64_t report) const override {
    return report == kScanWhole ? "" : kUnproved;
  }

 private:
  const JpegTables& tables_;
  const IndexLayout& layout_;
  const int64_t cost_ns_;
};

class BaselineJpeg : public GpuJpeg {
 public:
  BaselineJpeg(const JpegScan& scan, const absl::Cord& bytes)
      : GpuJpeg(scan.frame, scan.tables.quantization, bytes),
        tables_(scan.tables),
        layout_(scan, upload().stride_bytes) {}

  bool progressive() const override { return false; }
  std::unique_ptr<GpuOp> MakeIndexOp() const override {
    return std::make_unique<IndexOp>(tables_, layout_, IndexCostNs(frame(), upload().stride_bytes));
  }

  double block_ns() const override { return 0.12; }
  const Variant& BlocksVariant(VariantChooser& variants) const override {
    return variants.Choose(JpegBlocksTuning());
  }
  void AddBlocks(const Variant& variant, uint8_t* index, uint8_t* planes, Rect units,
                 Round& round) const override {
    AddBands(variant, BlocksParams<JpegIndex>{layout_.IndexAt(index), planes, units},
             {0, 0, 1, static_cast<int>(units.area())}, block_ns() * frame().unit_blocks(), round);
  }
  Round Carry(uint8_t* index, const uint8_t* marked, Coefficients output) const override {
    return RowsRound(CarryVariant(), CarryParams<JpegIndex>{layout_.IndexAt(index), marked, output},
                     frame().blocks(), block_ns() * frame().blocks());
  }

 private:
  const JpegTables tables_;
  const IndexLayout layout_;
};

}  // namespace

std::unique_ptr<GpuJpeg> GpuJpeg::Baseline(const JpegScan& scan, const absl::Cord& bytes) {
  return std::make_unique<BaselineJpeg>(scan, bytes);
}

}  // namespace gridfill
