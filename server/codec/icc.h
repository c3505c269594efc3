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

// Turns CMYK or Lab into sRGB.
class RgbConverter {
 public:
  // An allowance for the tables that are built from a profile of this size.
  static int64_t ScratchBytes(int64_t profile_bytes) { return 4 * kMiB + 8 * profile_bytes; }

  // CMYK, where 0 is no ink: through the profile if it is usable, or else as ideal inks.
  explicit RgbConverter(std::string_view cmyk_profile);
  // Lab, in the 16-bit encoding of ICC version 4.
  RgbConverter();
  ~RgbConverter();

  // `rgb` gets three samples a pixel.
  void Convert(const uint16_t* samples, uint16_t* rgb, int pixels) const;

 private:
  struct Transform;
  std::unique_ptr<Transform> transform_;
};

}  // namespace gridfill::codec
