// The JPEG kernels against nvJPEG.

#include "bench/kernel_rows.h"
#include "bench/nvjpeg_peer.h"
#include "bench/photo.h"
#include "server/backend/cuda/trials/codec_samples.h"

namespace gridfill {

absl::Status RunJpegRows(GpuTimer& timer, const std::string& photo_path, Results& results) {
  constexpr double kPeerSeconds = 1;
  for (const bool decodes : {true, false}) {
    const char* row = decodes ? "jpeg_decode_vs_nvjpeg" : "jpeg_encode_vs_nvjpeg";
    if (!results.WantsAny({row, "tuned_vs_best"})) continue;
    ASSIGN_OR_RETURN(const cv::Mat photo, LoadPhoto(photo_path));
    const std::string file = AsJpeg(photo, {kFullHd.width, kFullHd.height});
    CodecSamples::Case sample = {{kFullHd, {FileFormat::kJpeg}}};
    ASSIGN_OR_RETURN(const FileInfo header, Probe(file, INT64_MAX));
    HostBuffer pixels(kFullHd.size_bytes());
    RETURN_IF_ERROR(Decode(file, header, pixels.data(), Never));
    sample.pixels = {std::move(pixels).ToCord(), kFullHd.row_bytes()};
    if (decodes) sample.file = file;
    ASSIGN_OR_RETURN(const auto work,
                     CodecSamples::Create(timer.gpu(), timer.runner(),
                                          std::vector(kNvjpegBatch, sample), /*checked=*/2));
    if (results.Wants(row)) {
      ASSIGN_OR_RETURN(const GpuTimer::Ours ours, timer.OursUs(*work));
      ASSIGN_OR_RETURN(const double peer_per_s,
                       (decodes ? NvjpegDecodesPerS : NvjpegEncodesPerS)(file, kPeerSeconds));
      results.AddTimes(row, ours.time_us, kNvjpegBatch * 1e6 / peer_per_s, ours.variants);
    }
    if (!results.Wants("tuned_vs_best")) continue;
    std::vector<std::string> names;
    for (const TuningClass* tuning : GpuCodecOf(FileFormat::kJpeg).tuning) {
      for (const Variant* variant : tuning->candidates) {
        if ((variant->phase == Variant::kDecode) == decodes) names.push_back(variant->name);
      }
    }
    RETURN_IF_ERROR(timer.CompareWithAll(*work, names, row));
  }
  return absl::OkStatus();
}

}  // namespace gridfill
