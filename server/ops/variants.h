// How an operation has its kernel variants tuned, and how it then chooses one.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "gridfill/v1/gridfill.pb.h"
#include "kernels/grid/variant.h"
#include "server/base/image.h"
#include "server/tuning/tuner.h"

namespace gridfill {

// A made-up step. Its input, and its mask or overlay if it has one, are random bytes.
struct OpSample {
  ImageLayout layout;
  v1::Step step;
  bool masked = false;
  std::optional<ImageLayout> overlay;
};

// `step` is in protobuf's text format, such as "box { size: 3 }".
OpSample Sample(const ImageLayout& layout, std::string_view step, bool masked = false);

inline constexpr ImageLayout kFullHd = {1920, 1080, PixelFormat::kRgb};

struct OpSamples {
  // Small and awkward. Each variant's results for these are compared with the CPU's.
  std::vector<OpSample> checked;
  // Typical, and enough to fill a card. Each variant is timed on these as one batch.
  std::vector<OpSample> timed;
};

// A class of work for which the start-up tuner picks one of several variants.
struct TuningClass {
  std::string operation;
  std::string name;
  std::vector<const Variant*> candidates;
  std::function<OpSamples()> samples;
};
using TuningClasses = std::vector<const TuningClass*>;

std::vector<const Variant*> Addresses(std::span<const Variant> variants);

// Chooses the variants for one request.
class VariantChooser {
 public:
  // `pinned` is the name of a variant, or empty. It and `tuning` outlive this.
  explicit VariantChooser(const TuningTable& tuning, std::string_view pinned = {})
      : tuning_(tuning), pinned_(pinned) {}

  // The pinned variant if it is one of the candidates, and else the tuned one.
  // Every card can launch the class's first candidate, which serves until the class is tuned.
  const Variant& Choose(const TuningClass& of);

  // For an operation whose variants may also serve other classes than their own.
  // Whether `variant` is the pinned one, which then counts as used.
  bool TakePinned(const Variant& variant);
  // Null if the card can launch none of the candidates.
  const Variant* Tuned(const TuningClass& of) const;

  bool has_unused_pin() const { return !pinned_.empty() && !pin_used_; }
  bool has_pin() const { return !pinned_.empty(); }

 private:
  const TuningTable& tuning_;
  const std::string_view pinned_;
  bool pin_used_ = false;
};

}  // namespace gridfill
