// ICC profiles: which ones are carried, and the conversions that need one.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "server/base/bytes.h"
#include "server/base/image.h"

namespace gridfill::codec {

inline constexpr int64_t kMaxIccProfileBytes = 4 * kMiB;

// The profile without any padding, if it is whole, within the cap, and RGB or grey as `layout` is.
// Otherwise empty.
std::string_view ProfileFor(const ImageLayout& layout, std::string_view profile);

// An RGB profile under which R = G = B looks as that value does under `gray_profile`.
// Empty if its tone curve cannot be read.
std::string RgbProfileFromGray(std::string_view gray_profile);

// Turns CMYK into sRGB: through the profile if it is usable, or else as ideal inks.
class CmykConverter {
 public:
  // An allowance for the tables that are built from a profile of this size.
  static int64_t ScratchBytes(int64_t profile_bytes) { return 4 * kMiB + 8 * profile_bytes; }

  explicit CmykConverter(std::string_view profile);
  ~CmykConverter();

  // `cmyk` has four samples a pixel, where 0 is no ink. `rgb` gets three.
  void Convert(const uint16_t* cmyk, uint16_t* rgb, int pixels) const;

 private:
  struct Transform;
  std::unique_ptr<Transform> transform_;
};

}  // namespace gridfill::codec
