#include "server/formats/avif/in_child.h"

#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <iostream>
#include <utility>

#include "server/base/child.h"
#include "server/codec/byte_order.h"
#include "server/formats/avif/encode.h"

namespace gridfill::codec {
namespace {

constexpr char kArgument[] = "encode-avif";
// Noise takes several times its estimate. Below this, even that ends soon enough.
constexpr int64_t kLongNs = 300'000'000;

bool children_allowed = false;

// The start of a child's input. The pixels, the profile, the EXIF and the XMP follow.
struct Header {
  ImageLayout layout;
  int quality;
  bool small;
  Extent chroma_sampling;
  std::optional<Cicp> hdr;
  int plays;
  int frames;
  int durations_ms[kMaxFrames];
  size_t profile_bytes;
  size_t exif_bytes;
};

absl::StatusOr<absl::Cord> EncodeInput(std::string_view input) {
  const auto take = [&](size_t size_bytes) {
    return std::exchange(input, input.substr(size_bytes)).substr(0, size_bytes);
  };
  Header header;
  std::memcpy(&header, take(sizeof header).data(), sizeof header);
  const std::string_view pixels = take(header.layout.size_bytes() * header.frames);
  const EncodeOptions options = {
      .format = FileFormat::kAvif,
      .quality = header.quality,
      .icc_profile = take(header.profile_bytes),
      .hdr = header.hdr,
      .animation = {{header.durations_ms, header.durations_ms + header.frames}, header.plays},
      .chroma_sampling = header.chroma_sampling,
      .small = header.small,
      .metadata = {std::string(take(header.exif_bytes)), std::string(input)}};
  return EncodeAvif(header.layout, Unsigned(pixels), options, [] { return false; });
}

}  // namespace

void AllowAvifChildren(int argc, char** argv) {
  children_allowed = true;
  if (argc != 2 || std::string_view(argv[1]) != kArgument) return;
  const absl::StatusOr<absl::Cord> file = EncodeInput(ChildInput());
  _exit(file.ok() && std::cout << *file << std::flush ? 0 : 1);
}

absl::StatusOr<absl::Cord> EncodeAvifStoppably(const ImageLayout& layout, const uint8_t* pixels,
                                               const EncodeOptions& options,
                                               ShouldStop should_stop) {
  if (children_allowed && EncodeNeeds(layout, options).cost_ns > kLongNs) {
    Header header = {.layout = layout,
                     .quality = options.quality,
                     .small = options.small,
                     .chroma_sampling = options.chroma_sampling,
                     .hdr = options.hdr,
                     .plays = options.animation.plays,
                     .frames = options.animation.frames(),
                     .profile_bytes = options.icc_profile.size(),
                     .exif_bytes = options.metadata.exif.size()};
    std::ranges::copy(options.animation.durations_ms, header.durations_ms);
    const std::string_view input[] = {{reinterpret_cast<const char*>(&header), sizeof header},
                                      View(pixels, layout.size_bytes() * header.frames),
                                      options.icc_profile,
                                      options.metadata.exif,
                                      options.metadata.xmp};
    absl::StatusOr<std::string> file = RunChild(kArgument, input, should_stop);
    if (file.ok()) return absl::Cord(*std::move(file));
    if (!absl::IsFailedPrecondition(file.status())) return file.status();
  }
  return EncodeAvif(layout, pixels, options, should_stop);
}

}  // namespace gridfill::codec
