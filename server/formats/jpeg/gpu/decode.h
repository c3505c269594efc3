// The GPU's JPEG decoder, as two nodes of a request's graph. The first one's output, the index,
// stays on the card for as long as any node reads coefficients through it.
#pragma once

#include <memory>
#include <span>

#include "kernels/jpeg/coefficients.h"
#include "kernels/jpeg/tables.h"
#include "server/formats/gpu_codec.h"
#include "server/formats/jpeg/progressive.h"

namespace gridfill {

class GpuJpeg : public GpuDecoder {
 public:
  // `bytes` run from the start of the scan to the end of the file, and are at most kMaxScanBytes.
  static std::unique_ptr<GpuJpeg> Baseline(const JpegScan& scan, const absl::Cord& bytes);
  static std::unique_ptr<GpuJpeg> Progressive(const codec::ProgressiveJpeg& file);

  const JpegFrame& frame() const { return frame_; }
  const Quantization& quantization() const { return quantization_; }
  // What is copied to the card, as one row.
  const HostRows& upload() const { return upload_; }
  virtual bool progressive() const = 0;

  Graph::BufferId AddTo(Graph& graph, std::span<const Rect> parts,
                        VariantChooser& variants) override;
  // In the graph that it was last added to.
  Graph::BufferId index() const { return index_; }
  // From the upload to the index.
  virtual std::unique_ptr<GpuOp> MakeIndexOp() const = 0;

  // What later nodes do with the index. See kernels/jpeg/decode/pixels.h.
  virtual double block_ns() const = 0;
  virtual const Variant& BlocksVariant(VariantChooser& variants) const = 0;
  virtual void AddBlocks(const Variant& variant, uint8_t* index, uint8_t* planes, Rect units,
                         Round& round) const = 0;
  virtual Round Carry(uint8_t* index, const uint8_t* marked, Coefficients output) const = 0;

 protected:
  GpuJpeg(const JpegFrame& frame, const Quantization& quantization, const absl::Cord& bytes)
      : frame_(frame),
        quantization_(quantization),
        upload_{bytes, static_cast<int64_t>(bytes.size())} {}

 private:
  const JpegFrame frame_;
  const Quantization quantization_;
  const HostRows upload_;
  Graph::BufferId index_ = Graph::kNone;
};

Decoding PlanJpegDecoding(const absl::Cord& file, const FileInfo& header);
bool FitsTheGpu(const JpegFrame& frame);

// The failure of a node that cannot be sure of its index.
inline constexpr std::string_view kUnproved = "unproved";
// The failure of a node that finds coefficients which no encoder of real pictures writes.
inline constexpr std::string_view kOutOfRange = "range";

}  // namespace gridfill
