// The GPU's conversion of colours for WebP, against libwebp's own.

#include <gtest/gtest.h>

#include <cstring>

#include "kernels/webp/yuv.h"
#include "server/codec/codec.h"
#include "tests/codec/expect.h"
#include "tests/codec/random_jpegs.h"

namespace gridfill {
namespace {

TEST(WebpKernels, GiveTheFileThatLibwebpMakesFromPixels) {
  for (int seed = 0; seed < 200; ++seed) {
    std::mt19937 random(seed);
    std::uniform_int_distribution side(1, 70);
    const ImageLayout layout = {side(random), side(random),
                                seed % 2 == 0 ? PixelFormat::kRgb : PixelFormat::kBgr};
    const std::vector<uint8_t> pixels = RandomPicture(layout, random).Bytes();
    std::vector<uint8_t> padded(layout.padded_bytes());
    std::vector<uint8_t> planes(YuvPlanes{layout.size()}.Bytes(3));
    const ToYuvParams p = {
        layout.ViewAt(padded.data()), layout.blue_first(), {layout.size(), planes.data()}};
    for (int y = 0; y < layout.height; ++y) {
      std::memcpy(p.input.Row(y), &pixels[y * layout.row_bytes()], layout.row_bytes());
    }
    const ChromaGamma gamma = ChromaGamma::Make();
    for (int y = 0; y < p.output.chroma_size().height; ++y) {
      for (int x = 0; x < p.output.chroma_size().width; ++x) ToYuv(p, gamma, {x, y});
    }
    EncodeOptions options = {.format = FileFormat::kWebp, .quality = 100};
    const absl::Cord want = Encode(layout, pixels.data(), options, Never).value();
    options.yuv_planes = true;
    ASSERT_TRUE(Encode(layout, planes.data(), options, Never).value() == want) << seed;
  }
}

}  // namespace
}  // namespace gridfill
