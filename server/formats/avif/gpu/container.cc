#include "server/formats/avif/gpu/container.h"

#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "kernels/av1/stream.h"
#include "server/codec/byte_order.h"
#include "server/formats/avif/encode.h"

namespace gridfill {
namespace {

using codec::Big;
using std::string_literals::operator""s;

std::string Box(std::string_view type, std::string_view body) {
  return absl::StrCat(Big(4, {8 + std::ssize(body)}), type, body);
}
std::string FullBox(std::string_view type, const std::string& body, int version = 0) {
  return Box(type, Big(4, {version << 24}) + body);
}

// Items are numbered from 1, which is the picture. The others describe it.
struct Item {
  std::string type_and_name;
  std::string bytes;
};

std::string Properties(const ImageLayout& layout, const EncodeOptions& options) {
  const bool gray = layout.channels() < 3;
  const Cicp colors = codec::AvifColors(options);
  constexpr int kEssential = 0x80, kFullRange = 0x80;
  std::string boxes =
      FullBox("ispe", Big(4, {layout.width, layout.height})) +
      FullBox("pixi", gray ? Big(1, {1, 8}) : Big(1, {3, 8, 8, 8})) +
      Box("av1C", Big(1, {0x81, av1::LevelFor(layout.size()), gray ? 0x1C : 0x0C, 0})) +
      Box("colr", "nclx" + Big(2, {colors.primaries, colors.transfer, av1::kMatrixCode}) +
                      Big(1, {kFullRange}));
  std::string used = Big(1, {1, 2, 3 | kEssential, 4});
  if (!options.icc_profile.empty()) {
    boxes += Box("colr", absl::StrCat("prof", options.icc_profile));
    used += Big(1, {5});
  }
  return Box("iprp", Box("ipco", boxes) + FullBox("ipma", Big(4, {1}) + Big(2, {1}) +
                                                              Big(1, {std::ssize(used)}) + used));
}

// The items' bytes follow each other from `offset_bytes` in the file.
std::string Meta(const std::vector<Item>& items, const std::string& properties,
                 int64_t offset_bytes) {
  std::string places = Big(2, {0x4400, std::ssize(items)}), names = Big(2, {std::ssize(items)}),
              references;
  for (int id = 1; const auto& [type_and_name, bytes] : items) {
    places += Big(2, {id, 0, 1}) + Big(4, {offset_bytes, std::ssize(bytes)});
    names += FullBox("infe", Big(2, {id, 0}) + type_and_name, 2);
    if (id > 1) references += Box("cdsc", Big(2, {id, 1, 1}));
    offset_bytes += std::ssize(bytes);
    ++id;
  }
  return FullBox("meta", FullBox("hdlr", Big(4, {0}) + "pict" + std::string(13, '\0')) +
                             FullBox("pitm", Big(2, {1})) + FullBox("iloc", places) +
                             FullBox("iinf", names) +
                             (references.empty() ? "" : FullBox("iref", references)) + properties);
}

}  // namespace

absl::Cord WrapAvif(const ImageLayout& layout, std::string stream, const EncodeOptions& options) {
  std::vector<Item> items;
  items.emplace_back("av01\0"s, std::move(stream));
  const auto& [exif, xmp] = options.metadata;
  if (!exif.empty()) items.emplace_back("Exif\0"s, Big(4, {0}) + exif);
  if (!xmp.empty()) items.emplace_back("mime\0application/rdf+xml\0"s, xmp);

  const std::string type = Box("ftyp", "avif\0\0\0\0avifmif1miaf"s),
                    properties = Properties(layout, options);
  const int64_t data_at = std::ssize(type) + std::ssize(Meta(items, properties, 0)) + 8;
  const std::string meta = Meta(items, properties, data_at);
  absl::Cord file;
  for (Item& item : items) file.Append(std::move(item.bytes));
  file.Prepend(type + meta + Big(4, {8 + static_cast<int64_t>(file.size())}) + "mdat");
  return file;
}

}  // namespace gridfill
