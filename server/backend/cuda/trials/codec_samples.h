// Sample work for the codecs that run on the GPU.
#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "server/backend/cuda/trials/sample_work.h"
#include "server/formats/gpu_codec.h"

namespace gridfill {

// Files to decode, or pictures to encode. Either lie in GPU memory.
class CodecSamples : public SampleWork {
 public:
  struct Case {
    CodecSample saved_as;
    HostRows pixels;  // packed
    absl::Cord file;  // set for decoding
  };

  // The first `checked` cases are checked, and the others are timed.
  static absl::StatusOr<std::unique_ptr<CodecSamples>> Create(const Gpu& gpu, BatchRunner& runner,
                                                              std::span<const Case> cases,
                                                              size_t checked);

  size_t size() const override { return samples_.size(); }
  DeviceRows output(size_t sample) const override;

 private:
  struct Sample : Case {
    Decoding decoding;
    Encoding encoding;
    Graph graph;  // of the latest run
    std::vector<uint8_t*> addresses;
  };

  using SampleWork::SampleWork;

  static void MakeGraph(Sample& sample, VariantChooser variants);
  absl::StatusOr<Program> PlanOne(size_t sample, std::string_view variant,
                                  const TuningTable& tuning) override;
  absl::StatusOr<absl::Cord> Expected(size_t sample) override;
  absl::StatusOr<absl::Cord> Finish(size_t sample, absl::Cord output) override;

  std::deque<Sample> samples_;  // graphs point into them
  Program memory_;
};

// One for each of the codecs' tuning classes. `gpu` and `runner` outlive them.
absl::StatusOr<std::vector<Workload>> CodecWorkloads(const Gpu& gpu, BatchRunner& runner);

}  // namespace gridfill
