// How a format adds its decoder and its encoder to a request's graph, to run on the GPU.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "server/codec/codec.h"
#include "server/graph/graph.h"
#include "server/ops/variants.h"

namespace gridfill {

// A file that the GPU decodes, to the same pixels as Decode. It outlives the graph.
class GpuDecoder {
 public:
  virtual ~GpuDecoder() = default;
  // Returns the stored picture. Only `parts`, which are as ImageFilter's, need be right.
  virtual Graph::BufferId AddTo(Graph& graph, std::span<const Rect> parts,
                                VariantChooser& variants) = 0;

  // If true, the steps may take the picture to be opaque. The decoder fails if it is not.
  virtual bool checks_opaque() const { return false; }

  // Not 0 if the host must do most of the work first, with RunHostPart. That takes this memory.
  virtual int64_t host_part_bytes() const { return 0; }
  virtual absl::Status RunHostPart(ShouldStop /*should_stop*/) { return absl::OkStatus(); }
};

// A `refusal` is one word for why the host must do the work. It becomes a metric's label, and is
// empty if the GPU never does such work.
struct Decoding {
  bool all_on_gpu() const { return decoder != nullptr && decoder->host_part_bytes() == 0; }

  std::shared_ptr<GpuDecoder> decoder;  // null for the host
  std::string_view refusal;
  // Set if either side can decode the file, so that the load may choose. It is slow, and may still
  // give null.
  std::shared_ptr<GpuDecoder> (*optional)(absl::Cord& file, const FileInfo& header,
                                          bool gains_from_opaque) = nullptr;
  bool optional_is_quicker = false;  // than a free core, for a call that is alone
};

// How one result leaves the graph, and what the host then does with it.
struct Encoding {
  Graph::BufferId result = Graph::kNone;  // unless the encoder was refused
  // Makes the file from that buffer's bytes for each frame, which it may consume.
  std::function<absl::StatusOr<absl::Cord>(std::span<absl::Cord> frames, const EncodeOptions&,
                                           ShouldStop)>
      finish;
  Needs needs;                // of `finish`
  bool coded_on_gpu = false;  // `finish` does little more than add the container
  std::string_view refusal;
};

struct EncoderContext {
  Graph& graph;
  Graph::BufferId image;
  // It outlives the graph. Its metadata and touched units are filled in before the graph runs.
  const EncodeOptions& options;
  VariantChooser& variants;
  const GpuDecoder* source = nullptr;  // null unless this graph decodes the picture
  // Set if the result copies the source's untouched units: the parts that hold all other units.
  std::optional<std::vector<Rect>> touched_parts;
};

// A picture for the tuner to draw, and how it is saved.
struct CodecSample {
  ImageLayout layout;
  EncodeOptions options;
};

// A format leaves out what it does not do on the GPU.
struct GpuCodec {
  Decoding (*plan_decoding)(const absl::Cord& file, const FileInfo& header) = nullptr;
  Encoding (*plan_encoding)(const EncoderContext& context) = nullptr;
  // The kernels that have several variants. Each variant must give the file that `reference` makes
  // of each sample, or the pixels that Decode reads from it. The last sample is the one timed.
  TuningClasses tuning;
  std::vector<CodecSample> samples;
  decltype(Encode)* reference = Encode;
};

const GpuCodec& GpuCodecOf(FileFormat format);

// Each of these is defined in its format's gpu/ folder.
GpuCodec AvifOnGpu();
GpuCodec JpegOnGpu();
GpuCodec PngOnGpu();
GpuCodec WebpOnGpu();

}  // namespace gridfill
