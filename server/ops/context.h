// What an operation is made from, beside its own message.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

#include "google/protobuf/generated_enum_reflection.h"
#include "kernels/blur/filter.h"
#include "server/base/image.h"
#include "server/base/status.h"
#include "server/codec/codec.h"
#include "server/codec/color_space.h"
#include "server/ops/variants.h"

namespace gridfill {

// A region's bounding box before it is clipped, so it may lie far outside the image.
struct RegionBox {
  int64_t left = 0;
  int64_t top = 0;
  int64_t right = 0;
  int64_t bottom = 0;
  double side = 0;  // the longer one, before the box was rounded outward
};

struct OpContext {
  bool on_gpu() const { return variants != nullptr; }
  // Weighing by a constant changes no byte, and the plain kernels are much faster.
  bool weighs_by_alpha() const { return weighted_alpha && !opaque; }
  // For an operation that comes later in the same step.
  OpContext With(const ImageLayout& layout) const {
    OpContext later = *this;
    later.input = layout;
    later.weighted_alpha &= layout.has_alpha();
    later.region = {0, 0, layout.width, layout.height,
                    static_cast<double>(std::max(layout.width, layout.height))};
    return later;
  }

  ImageLayout input;
  VariantChooser* variants = nullptr;  // null on the CPU back end
  std::optional<Border> border;        // unset for the operation's default
  bool weighted_alpha = false;         // the input has alpha, and the step's mode is WEIGHTED
  bool opaque = false;                 // every pixel of the input is known to be opaque
  bool masked = false;                 // its second input will be a mask
  RegionBox region;                    // the whole image, unless a filter is made for one region
  codec::ColorSpace colors;            // of the input
  ImageLayout overlay;                 // of the step's own picture, if it has one
  std::function<bool()> should_stop = Never;  // for a long preparation
};

inline absl::Status CheckOdd(int64_t value, int least, int most, std::string_view field) {
  if (value % 2 == 1 && value >= least && value <= most) return absl::OkStatus();
  return Invalid(field, " is ", value, ", but must be odd, from ", least, " to the limit of ",
                 most);
}

inline absl::Status CheckFraction(double value, double most, std::string_view field) {
  if (value >= 0 && value <= most) return absl::OkStatus();
  return Invalid(field, " is ", value, ", but must be from 0 to the limit of ", most);
}

inline absl::Status CheckFractions(const v1::Point& point, std::string_view field) {
  RETURN_IF_ERROR(CheckFraction(point.x(), 1, absl::StrCat(field, ".x")));
  return CheckFraction(point.y(), 1, absl::StrCat(field, ".y"));
}

// Proto3 lets any number through as an enum.
template <typename Enum>
absl::Status CheckEnum(Enum value, std::string_view field) {
  if (google::protobuf::GetEnumDescriptor<Enum>()->FindValueByNumber(value) != nullptr)
    return absl::OkStatus();
  return Invalid(field, " has the unknown value ", static_cast<int>(value));
}

}  // namespace gridfill
