// Plans the two ends of a request's graph: how the picture comes in, and how each result leaves.
#pragma once

#include <optional>
#include <vector>

#include "server/codec/keep.h"
#include "server/ops/variants.h"
#include "server/plan/footprint.h"
#include "server/plan/plan.h"

namespace gridfill {

class Ends {
 public:
  // `variants` is null on the CPU back end. All arguments outlive this. If `plan.parts` is set,
  // only those parts of the picture become pixels.
  Ends(const Source& picture, VariantChooser* variants, bool gpu_codec, Plan& plan)
      : picture_(picture), variants_(variants), gpu_codec_(gpu_codec), plan_(plan) {}

  // Returns the picture as it is stored, before its EXIF orientation is applied.
  Graph::BufferId AddStoredPicture();
  // Applies that orientation to the stored picture, or to a resized copy of it.
  Graph::BufferId TurnUpright(Graph::BufferId image);

  // `footprint` is that of the steps that led to `image`.
  absl::Status AddOutput(const v1::Output& output, Graph::BufferId image, Footprint footprint);

  // Once all outputs are added: the parts of the stored picture that they need as pixels, or
  // nothing if they need all of it.
  std::optional<std::vector<Rect>> PartsNeeded() const;

 private:
  std::unique_ptr<GpuJpeg> JpegForTheGpu();
  Graph::BufferId AddTurn(Graph::BufferId image, Orientation orientation,
                          std::optional<std::vector<Rect>> parts);
  // Returns whether that changes any pixel.
  bool AddSrgb(Graph::BufferId& image, PlannedOutput& output);
  std::vector<Rect> StoredParts() const;
  void PrepareTouchedUnits(const Footprint& footprint, PlannedOutput& output);
  void PrepareMetadata(KeptFields fields, int orientation, EncodeOptions& encoding);
  Graph::BufferId AddEncoder(Graph::BufferId image, bool carries, PlannedOutput& output);
  std::optional<JpegStyle> GpuStyle(const ImageLayout& layout, const EncodeOptions& encoding);
  // For a JPEG that is preserved.
  const JpegUnit& source_unit() const { return picture_.header.value().jpeg_unit.value(); }

  const Source& picture_;
  VariantChooser* const variants_;
  const bool gpu_codec_;
  Plan& plan_;
  Graph::BufferId index_ = Graph::kNone;
  bool reads_everything_ = false;
  std::vector<Rect> pixels_read_;
};

}  // namespace gridfill
