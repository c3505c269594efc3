// Probes any bytes, and decodes those that declare a small picture.

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <vector>

#include "server/codec/codec.h"
#include "server/codec/made_profiles.h"
#include "server/codec/srgb.h"

namespace gridfill {
namespace {

constexpr int64_t kMaxProbedPixels = 120'000'000;
constexpr int64_t kMaxDecodedPixels = 256 * 256;

void Require(bool holds, const char* promise) {
  if (holds) return;
  std::fprintf(stderr, "broken promise: %s\n", promise);
  std::abort();
}

void Fuzz(std::string_view file) {
  const absl::StatusOr<FileInfo> info = Probe(file, kMaxProbedPixels);
  Require(info.ok() || absl::IsInvalidArgument(info.status()), "a fault is INVALID_ARGUMENT");
  if (!info.ok()) return;
  const ImageLayout& layout = info->layout;
  Require(layout.width >= 1 && layout.width <= kMaxImageSide && layout.height >= 1 &&
              layout.height <= kMaxImageSide && layout.pixels() <= kMaxProbedPixels,
          "the size is within the limits");
  Require(info->orientation >= 1 && info->orientation <= 8, "the orientation is EXIF's");
  Require(info->decode_scratch_bytes >= 0, "the scratch size is a size");
  ReadMetadata(file, info->format);
  codec::RgbProfileFromGray(info->icc_profile);
  codec::ReadMatrixProfile(info->icc_profile, 255);
  const int frames = info->animation.frames();
  Require(frames <= kMaxFrames, "the frames are within the limit");
  if (layout.pixels() * frames > kMaxDecodedPixels) return;

  // Any byte that Decode leaves alone differs between the two.
  std::vector<uint8_t> first(layout.size_bytes() * frames, 0x00);
  std::vector<uint8_t> second(layout.size_bytes() * frames, 0xFF);
  const absl::Status status = Decode(file, *info, first.data(), Never);
  Require(status.ok() || absl::IsInvalidArgument(status), "a fault is INVALID_ARGUMENT");
  if (!status.ok()) return;
  Require(Decode(file, *info, second.data(), Never).ok() && first == second,
          "every byte is written, and depends on the file alone");
}

}  // namespace
}  // namespace gridfill

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size_bytes) {
  gridfill::Fuzz({reinterpret_cast<const char*>(data), size_bytes});
  return 0;
}
