#include "server/ops/variants.h"

#include <algorithm>

#include "absl/log/check.h"
#include "google/protobuf/text_format.h"

namespace gridfill {

OpSample Sample(const ImageLayout& layout, std::string_view step, bool masked) {
  OpSample sample = {.layout = layout, .masked = masked};
  CHECK(google::protobuf::TextFormat::ParseFromString(step, &sample.step)) << step;
  return sample;
}

std::vector<const Variant*> Addresses(std::span<const Variant> variants) {
  std::vector<const Variant*> addresses;
  for (const Variant& variant : variants) addresses.push_back(&variant);
  return addresses;
}

const Variant& VariantChooser::Choose(const TuningClass& of) {
  for (const Variant* candidate : of.candidates) {
    if (TakePinned(*candidate)) return *candidate;
  }
  // While the tuner is still at work, a class may not have had its turn.
  const Variant* tuned = Tuned(of);
  return tuned == nullptr ? *of.candidates.front() : *tuned;
}

bool VariantChooser::TakePinned(const Variant& variant) {
  if (variant.name != pinned_) return false;
  pin_used_ = true;
  return true;
}

const Variant* VariantChooser::Tuned(const TuningClass& of) const {
  const TuningRow* row = tuning_.Find(of.operation, of.name);
  return row == nullptr ? nullptr : *std::ranges::find(of.candidates, row->chosen, &Variant::name);
}

}  // namespace gridfill
