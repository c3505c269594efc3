#include "server/codec/in_child.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <iostream>
#include <utility>

#include "server/base/child.h"
#include "server/codec/byte_order.h"
#include "server/codec/formats.h"

namespace gridfill::codec {
namespace {

constexpr char kArgument[] = "encode-as-child";

bool children_allowed = false;

// The start of a child's input. The pixels, the profile, the EXIF and the XMP follow.
struct Header {
  ImageLayout layout;
  FileFormat format;
  int quality;
  bool lossless;
  std::optional<PaletteFile> palette_file;
  bool small;
  Extent chroma_sampling;
  std::optional<Cicp> hdr;
  int plays;
  int frames;  // 0 for a still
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
  const std::string_view pixels = take(header.layout.size_bytes() * std::max(header.frames, 1));
  const EncodeOptions options = {
      .format = header.format,
      .quality = header.quality,
      .lossless = header.lossless,
      .palette_file = header.palette_file,
      .icc_profile = take(header.profile_bytes),
      .hdr = header.hdr,
      .animation = {{header.durations_ms, header.durations_ms + header.frames}, header.plays},
      .chroma_sampling = header.chroma_sampling,
      .small = header.small,
      .metadata = {std::string(take(header.exif_bytes)), std::string(input)}};
  return CodecOf(header.format).encoder->encode(header.layout, Unsigned(pixels), options, [] {
    return false;
  });
}

}  // namespace

void AllowEncodingChildren(int argc, char** argv) {
  children_allowed = true;
  std::signal(SIGCHLD, SIG_DFL);  // if it were ignored, a child's exit status would be lost
  std::signal(SIGXFSZ, SIG_IGN);  // `ulimit -f` also limits a child's input
  if (argc != 2 || std::string_view(argv[1]) != kArgument) return;
  const absl::StatusOr<absl::Cord> file = EncodeInput(ChildInput());
  _exit(file.ok() && std::cout << *file << std::flush ? 0 : 1);
}

std::optional<absl::StatusOr<absl::Cord>> EncodeInChild(const ImageLayout& layout,
                                                        const uint8_t* pixels,
                                                        const EncodeOptions& options,
                                                        ShouldStop should_stop) {
  if (!children_allowed) return std::nullopt;
  Header header = {.layout = layout,
                   .format = options.format,
                   .quality = options.quality,
                   .lossless = options.lossless,
                   .palette_file = options.palette_file,
                   .small = options.small,
                   .chroma_sampling = options.chroma_sampling,
                   .hdr = options.hdr,
                   .plays = options.animation.plays,
                   .frames = static_cast<int>(options.animation.durations_ms.size()),
                   .profile_bytes = options.icc_profile.size(),
                   .exif_bytes = options.metadata.exif.size()};
  std::ranges::copy(options.animation.durations_ms, header.durations_ms);
  const std::string_view input[] = {{reinterpret_cast<const char*>(&header), sizeof header},
                                    View(pixels, layout.size_bytes() * options.animation.frames()),
                                    options.icc_profile,
                                    options.metadata.exif,
                                    options.metadata.xmp};
  absl::StatusOr<std::string> file = RunChild(kArgument, input, should_stop);
  if (file.ok()) return absl::Cord(*std::move(file));
  if (absl::IsFailedPrecondition(file.status())) return std::nullopt;
  return file.status();
}

}  // namespace gridfill::codec
