// The JPEG kernels against nvJPEG.

#include "bench/kernel_rows.h"
#include "bench/nvjpeg_peer.h"
#include "bench/photo.h"
#include "server/backend/cuda/trials/jpeg_samples.h"
#include "server/ops/jpeg/tuning.h"

namespace gridfill {

absl::Status RunJpegRows(GpuTimer& timer, const std::string& photo_path, Results& results) {
  constexpr double kPeerSeconds = 1;
  for (const auto direction : {JpegSamples::kDecode, JpegSamples::kEncode}) {
    const bool decodes = direction == JpegSamples::kDecode;
    const char* row = decodes ? "jpeg_decode_vs_nvjpeg" : "jpeg_encode_vs_nvjpeg";
    if (!results.WantsAny({row, "tuned_vs_best"})) continue;
    ASSIGN_OR_RETURN(const cv::Mat photo, LoadPhoto(photo_path));
    const std::string file = AsJpeg(photo, {kFullHd.width, kFullHd.height});
    const std::vector files(kNvjpegBatch, absl::Cord(file));
    ASSIGN_OR_RETURN(const auto work, JpegSamples::Create(timer.gpu(), timer.runner(), direction,
                                                          files, /*checked=*/2));
    if (results.Wants(row)) {
      ASSIGN_OR_RETURN(const GpuTimer::Ours ours, timer.OursUs(*work));
      ASSIGN_OR_RETURN(const double peer_per_s,
                       (decodes ? NvjpegDecodesPerS : NvjpegEncodesPerS)(file, kPeerSeconds));
      results.AddTimes(row, ours.time_us, kNvjpegBatch * 1e6 / peer_per_s, ours.variants);
    }
    if (!results.Wants("tuned_vs_best")) continue;
    std::vector<std::string> names;
    for (const TuningClass* tuning : JpegTuning()) {
      for (const Variant* variant : tuning->candidates) {
        if ((variant->stage == Variant::kDecode) == decodes) names.push_back(variant->name);
      }
    }
    RETURN_IF_ERROR(timer.CompareWithAll(*work, names, row));
  }
  return absl::OkStatus();
}

}  // namespace gridfill
