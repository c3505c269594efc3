// Sample work for the JPEG codec.
#pragma once

#include <memory>
#include <vector>

#include "server/backend/cuda/trials/sample_work.h"
#include "server/codec/codec.h"
#include "server/ops/jpeg/decode.h"
#include "server/plan/graph.h"

namespace gridfill {

// Scans to decode, or pictures to encode at quality 90. Either lie in GPU memory.
class JpegSamples : public SampleWork {
 public:
  enum Direction { kDecode, kEncode };

  // `files` are plain JPEGs. For encoding they give the pixels and the sampling. The first
  // `checked` samples are checked, and the others are timed.
  static absl::StatusOr<std::unique_ptr<JpegSamples>> Create(const Gpu& gpu, BatchRunner& runner,
                                                             Direction direction,
                                                             std::span<const absl::Cord> files,
                                                             size_t checked);

  absl::Status Verify(std::string_view variant) override;
  size_t size() const override { return samples_.size(); }
  DeviceRows output(size_t sample) const override { return samples_[sample].output; }

 private:
  // What samples of the same file share.
  struct Case {
    ImageLayout layout;
    JpegFrame frame;
    std::unique_ptr<GpuJpeg> file;  // null for encoding
    HostRows input;
    absl::Cord expected;
  };
  struct Sample {
    std::shared_ptr<const Case> of;
    Graph graph;  // of the latest run
    std::vector<uint8_t*> addresses;
    DeviceRows output;
  };

  using SampleWork::SampleWork;

  absl::StatusOr<std::shared_ptr<const Case>> MakeCase(absl::Cord file) const;
  Graph MakeGraph(const Case& of, std::string_view variant, const TuningTable& tuning) const;
  absl::StatusOr<Program> PlanOne(size_t sample, std::string_view variant,
                                  const TuningTable& tuning) override;
  absl::StatusOr<absl::Cord> Expected(size_t sample) override;

  Direction direction_ = kDecode;
  std::vector<Sample> samples_;
  Program memory_;
};

// One for each of the codec's tuning classes. `gpu` and `runner` outlive them.
absl::StatusOr<std::vector<Workload>> JpegWorkloads(const Gpu& gpu, BatchRunner& runner);

}  // namespace gridfill
