#include "server/formats/jpeg/segments.h"

#include <cmath>
#include <initializer_list>
#include <numeric>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "server/codec/byte_order.h"
#include "server/codec/exif.h"
#include "server/formats/jpeg/markers.h"

namespace gridfill::codec {
namespace {

// The low byte of each value.
std::string ByteString(std::initializer_list<int> values) { return {values.begin(), values.end()}; }

template <typename... Parts>
void AddSegment(std::string& file, int marker, const Parts&... parts) {
  const auto length_bytes = static_cast<int>((parts.size() + ... + 2));
  absl::StrAppend(&file, ByteString({0xFF, marker, length_bytes >> 8, length_bytes}), parts...);
}

void AddProfile(std::string& file, std::string_view profile) {
  constexpr size_t kPartBytes = 0xFFFF - 2 - kJpegIccPrefix.size() - 2;
  const auto parts = static_cast<int>(CeilDiv(profile.size(), kPartBytes));
  for (int i = 0; i < parts; ++i) {
    AddSegment(file, 0xE2, kJpegIccPrefix, ByteString({i + 1, parts}),
               profile.substr(i * kPartBytes, kPartBytes));
  }
}

}  // namespace

absl::Cord AroundScan(const JpegFrame& frame, const Quantization& quantization,
                      const EncoderHuffmanTables& huffman, absl::Cord scan) {
  std::string header = "\xFF\xD8";
  header.reserve(1024);
  // JFIF 1.01, with square pixels and no thumbnail.
  AddSegment(header, 0xE0, ByteString({'J', 'F', 'I', 'F', 0, 1, 1, 0, 0, 1, 0, 1, 0, 0}));
  const auto [width, height] = frame.size;
  std::string frame_header =
      ByteString({8, height >> 8, height, width >> 8, width, frame.components});
  std::string scan_header = ByteString({frame.components});
  for (int c = 0; c < frame.components; ++c) {
    const int slot = c == 2 && quantization[2] == quantization[1] ? 1 : c;
    if (slot == c) {
      AddSegment(header, 0xDB, ByteString({slot}),
                 std::string(quantization[c].begin(), quantization[c].end()));
    }
    const Extent sampling = c == 0 ? frame.sampling : Extent{1, 1};
    frame_header += ByteString({c + 1, sampling.width << 4 | sampling.height, slot});
    scan_header += ByteString({c + 1, c == 0 ? 0x00 : 0x11});
  }
  AddSegment(header, 0xC0, frame_header);
  for (int i = 0; i < (frame.components == 1 ? 2 : kEncoderTables); ++i) {
    const auto& [counts, symbols] = huffman[i];
    AddSegment(header, 0xC4, ByteString({i % 2 << 4 | i / 2}), View(counts.data(), counts.size()),
               View(symbols.data(), std::accumulate(counts.begin(), counts.end(), 0)));
  }
  AddSegment(header, 0xDA, scan_header, ByteString({0, kBlockSamples - 1, 0}));
  scan.Prepend(header);
  scan.Append("\xFF\xD9");
  return scan;
}

absl::Cord WithMetadata(const absl::Cord& jpeg, const EncodeOptions& options) {
  std::string segments;
  const Metadata& metadata = options.metadata;
  if (!metadata.exif.empty()) AddSegment(segments, 0xE1, kExifPrefix, metadata.exif);
  if (!metadata.xmp.empty()) AddSegment(segments, 0xE1, kJpegXmpPrefix, metadata.xmp);
  AddProfile(segments, options.icc_profile);
  if (segments.empty() && !options.density) return jpeg;
  // JFIF's own segment has to stay first.
  const std::string start(jpeg.Subcord(0, 6));
  const size_t offset = Big16(start, 2) == 0xFFE0 ? 4 + Big16(start, 4) : 2;
  std::string head(jpeg.Subcord(0, offset));
  if (constexpr size_t kUnitOffset = 13; options.density && offset > kUnitOffset + 5) {
    const auto x = static_cast<int>(std::lround(options.density->x));
    const auto y = static_cast<int>(std::lround(options.density->y));
    head.replace(kUnitOffset, 5, ByteString({/*inches*/ 1, x >> 8, x, y >> 8, y}));
  }
  absl::Cord result(head);
  result.Append(std::move(segments));
  result.Append(jpeg.Subcord(offset, jpeg.size()));
  return result;
}

}  // namespace gridfill::codec
