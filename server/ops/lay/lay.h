// The operations that lay a picture over another, or over a colour.
#pragma once

#include <cstdint>
#include <memory>

#include "kernels/lay/lay.h"
#include "server/ops/context.h"
#include "server/ops/op.h"

namespace gridfill {

// A colour that is given in sRGB, and used in a picture's colour space.
class Color {
 public:
  Color(WidePixel srgb, const codec::ColorSpace& space);

  Needs needs() const { return codec::ColorConversionNeeds({}, space_, 1); }
  Bands Preparation();
  // Once it is prepared. Its alpha is right from the start.
  WidePixel value() const { return value_; }

 private:
  WidePixel value_;
  codec::ColorSpace space_;
};

// Lays its second input, laid out as `over`, on its first, in place. It lies wholly inside.
std::unique_ptr<Op> LayOver(const ImageLayout& over, Point corner, double opacity,
                            const OpContext& context);

// Lays its input over a colour, in a layout of the same size. Null if that would change nothing.
std::unique_ptr<Op> LayOnColor(const Color& color, const ImageLayout& output,
                               const OpContext& context);

// Changes the pixel format and the depth. If alpha is dropped, the picture is laid over white.
// Null if they are the same.
std::unique_ptr<Op> ConvertTo(const ImageLayout& output, const OpContext& context);
// The same on the host, for one row.
void ConvertPixels(const ImageLayout& from, const uint8_t* row, const ImageLayout& to,
                   uint8_t* out);

}  // namespace gridfill
