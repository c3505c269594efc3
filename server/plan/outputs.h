// How each result is saved.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "gridfill/v1/gridfill.pb.h"
#include "server/codec/codec.h"
#include "server/codec/keep.h"
#include "server/ops/jpeg/encode.h"

namespace gridfill {

// How far the graph takes a result.
enum class ResultForm { kPixels, kJpegCoefficients, kJpegScan, kPngData, kWebpPlanes };

struct PlannedOutput {
  ImageLayout layout;                     // as viewed
  ImageLayout stored_layout;              // the same, unless a preserved JPEG keeps its orientation
  std::optional<EncodeOptions> encoding;  // unset for raw pixels
  ResultForm form = ResultForm::kPixels;
  JpegStyle gpu_style = {};  // for the forms of a JPEG
  int result;                // among the graph's, for the first frame
  // If not empty, the host converts the graph's result from this profile to sRGB.
  std::string_view host_profile;
  // For a JPEG that carries units over. The preparation fills these in, and the encoding's
  // metadata.
  std::shared_ptr<std::vector<uint8_t>> touched_units;
  int64_t kept_blocks = 0;
  int frames = 1;

  // Its part of the graph's results: the pixels of each frame in turn, or another form.
  absl::Cord ResultAmong(std::span<const absl::Cord> results) const;
  bool coded_on_gpu() const {
    return form == ResultForm::kJpegScan || form == ResultForm::kPngData;
  }
  // Whether FinishOutput takes next to no time, however large the result is.
  bool finishes_quickly() const {
    return (!encoding || form == ResultForm::kJpegScan) && host_profile.empty();
  }
};

// Turns the graph's result, with all its frames, into what the caller gets.
absl::StatusOr<absl::Cord> FinishOutput(const PlannedOutput& output, absl::Cord result,
                                        absl::Cord& source_file, ShouldStop should_stop);

// Refuses a format that would lose the source's frames or its HDR. Nothing for raw pixels. `source`
// is unset if the picture came as such. The result points into it.
absl::StatusOr<std::optional<EncodeOptions>> ChooseEncoding(const v1::Output& output,
                                                            const std::optional<FileInfo>& source);

absl::StatusOr<KeptFields> ChooseKeptFields(const v1::Output& output);

// For a format that can be written.
v1::ImageFormat ToProto(FileFormat format);

}  // namespace gridfill
