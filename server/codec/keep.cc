#include "server/codec/keep.h"

#include <libexif/exif-data.h>

#include <algorithm>
#include <cstdlib>
#include <pugixml.hpp>
#include <span>
#include <sstream>

#include "absl/strings/str_cat.h"
#include "server/codec/byte_order.h"
#include "server/codec/exif.h"
#include "server/codec/handle.h"

namespace gridfill {
namespace {

using codec::Allocated;
using codec::Handle;

// A JPEG segment holds no more than about this, and no listed field is nearly as long.
constexpr size_t kMostExifBytes = 60'000;
constexpr size_t kMostXmpBytes = 1 << 20;
constexpr size_t kMostPanoramaValueBytes = 256;

constexpr int kCaptureImageTags[] = {EXIF_TAG_MAKE, EXIF_TAG_MODEL, EXIF_TAG_DATE_TIME,
                                     EXIF_TAG_ARTIST, EXIF_TAG_COPYRIGHT};
constexpr int kCaptureExifTags[] = {EXIF_TAG_EXIF_VERSION,
                                    EXIF_TAG_DATE_TIME_ORIGINAL,
                                    EXIF_TAG_DATE_TIME_DIGITIZED,
                                    EXIF_TAG_OFFSET_TIME,
                                    EXIF_TAG_OFFSET_TIME_ORIGINAL,
                                    EXIF_TAG_OFFSET_TIME_DIGITIZED,
                                    EXIF_TAG_SUB_SEC_TIME,
                                    EXIF_TAG_SUB_SEC_TIME_ORIGINAL,
                                    EXIF_TAG_SUB_SEC_TIME_DIGITIZED,
                                    EXIF_TAG_LENS_MAKE,
                                    EXIF_TAG_LENS_MODEL,
                                    EXIF_TAG_LENS_SPECIFICATION,
                                    EXIF_TAG_FOCAL_LENGTH,
                                    EXIF_TAG_FOCAL_LENGTH_IN_35MM_FILM,
                                    EXIF_TAG_EXPOSURE_TIME,
                                    EXIF_TAG_FNUMBER,
                                    EXIF_TAG_EXPOSURE_PROGRAM,
                                    EXIF_TAG_EXPOSURE_MODE,
                                    EXIF_TAG_ISO_SPEED_RATINGS,
                                    EXIF_TAG_SHUTTER_SPEED_VALUE,
                                    EXIF_TAG_APERTURE_VALUE,
                                    EXIF_TAG_BRIGHTNESS_VALUE,
                                    EXIF_TAG_EXPOSURE_BIAS_VALUE,
                                    EXIF_TAG_MAX_APERTURE_VALUE,
                                    EXIF_TAG_METERING_MODE,
                                    EXIF_TAG_FLASH,
                                    EXIF_TAG_WHITE_BALANCE};
// All from the version on, but for the two of free text.
constexpr int kLocationTags[] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14,
                                 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 29, 30, 31};

constexpr char kPanoramaNamespace[] = "http://ns.google.com/photos/1.0/panorama/";
constexpr std::string_view kPanoramaFields[] = {"UsePanoramaViewer",
                                                "ProjectionType",
                                                "PoseHeadingDegrees",
                                                "PosePitchDegrees",
                                                "PoseRollDegrees",
                                                "InitialViewHeadingDegrees",
                                                "InitialViewPitchDegrees",
                                                "InitialViewRollDegrees",
                                                "InitialHorizontalFOVDegrees",
                                                "InitialVerticalFOVDegrees",
                                                "InitialCameraDolly",
                                                "CroppedAreaImageWidthPixels",
                                                "CroppedAreaImageHeightPixels",
                                                "CroppedAreaLeftPixels",
                                                "CroppedAreaTopPixels",
                                                "FullPanoWidthPixels",
                                                "FullPanoHeightPixels"};

using Exif = Handle<ExifData, exif_data_unref>;

Exif NewExif() {
  Exif exif(Allocated(exif_data_new()));
  // Or libexif would add fields of its own, and rewrite the maker note. It parses that in any case.
  exif_data_unset_option(exif.get(), EXIF_DATA_OPTION_FOLLOW_SPECIFICATION);
  exif_data_set_option(exif.get(), EXIF_DATA_OPTION_DONT_CHANGE_MAKER_NOTE);
  return exif;
}

void MoveListed(ExifData& from, ExifIfd directory, std::span<const int> tags, ExifData& to,
                size_t& room_bytes) {
  for (const int tag : tags) {
    ExifEntry* entry = exif_content_get_entry(from.ifd[directory], static_cast<ExifTag>(tag));
    if (entry == nullptr || entry->size > room_bytes) continue;
    room_bytes -= entry->size;
    exif_entry_ref(entry);
    const Handle<ExifEntry, exif_entry_unref> owner(entry);
    exif_content_remove_entry(from.ifd[directory], entry);
    exif_content_add_entry(to.ifd[directory], entry);
  }
}

std::string KeptExif(std::string_view block, KeptFields fields, int orientation) {
  const Exif kept = NewExif();
  if (fields.capture || fields.location) {
    const std::string prefixed =
        absl::StrCat(block.starts_with(codec::kExifPrefix) ? "" : codec::kExifPrefix, block);
    const Exif source = NewExif();
    exif_data_load_data(source.get(), codec::Unsigned(prefixed), prefixed.size());
    exif_data_set_byte_order(kept.get(), exif_data_get_byte_order(source.get()));
    size_t room_bytes = kMostExifBytes;
    if (fields.location) MoveListed(*source, EXIF_IFD_GPS, kLocationTags, *kept, room_bytes);
    if (fields.capture) {
      MoveListed(*source, EXIF_IFD_EXIF, kCaptureExifTags, *kept, room_bytes);
      MoveListed(*source, EXIF_IFD_0, kCaptureImageTags, *kept, room_bytes);
    }
  }
  if (orientation != 1) {
    const Handle<ExifEntry, exif_entry_unref> entry(Allocated(exif_entry_new()));
    entry->tag = EXIF_TAG_ORIENTATION;
    exif_content_add_entry(kept->ifd[EXIF_IFD_0], entry.get());
    exif_entry_initialize(entry.get(), EXIF_TAG_ORIENTATION);
    exif_set_short(Allocated(entry->data), exif_data_get_byte_order(kept.get()), orientation);
  }
  if (std::ranges::none_of(kept->ifd, &ExifContent::count)) return {};
  unsigned char* saved = nullptr;
  unsigned int size_bytes = 0;
  exif_data_save_data(kept.get(), &saved, &size_bytes);
  const Handle<unsigned char, std::free> owner(Allocated(saved));
  return std::string(codec::View(saved, size_bytes).substr(codec::kExifPrefix.size()));
}

// A field is an attribute or a child element, under whichever prefix the packet gives the
// namespace.
std::string KeptPanorama(std::string_view packet) {
  pugi::xml_document source;
  if (packet.size() > kMostXmpBytes || !source.load_buffer(packet.data(), packet.size())) return {};
  std::string prefix;
  source.find_node([&](pugi::xml_node node) {
    for (const pugi::xml_attribute attribute : node.attributes()) {
      const std::string_view name = attribute.name();
      if (name.starts_with("xmlns:") && attribute.value() == std::string_view(kPanoramaNamespace)) {
        prefix = name.substr(name.find(':') + 1);
      }
    }
    return !prefix.empty();
  });
  if (prefix.empty()) return {};

  pugi::xml_document kept;
  kept.load_string(R"(<x:xmpmeta xmlns:x="adobe:ns:meta/">
      <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
      <rdf:Description rdf:about=""/></rdf:RDF></x:xmpmeta>)");
  pugi::xml_node description = kept.first_child().first_child().first_child();
  description.append_attribute("xmlns:GPano") = kPanoramaNamespace;
  for (const std::string_view field : kPanoramaFields) {
    const std::string name = absl::StrCat(prefix, ":", field);
    std::string_view value;
    source.find_node([&](pugi::xml_node node) {
      value = node.name() == name ? node.child_value() : node.attribute(name.c_str()).value();
      return !value.empty();
    });
    if (value.empty() || value.size() > kMostPanoramaValueBytes) continue;
    description.append_attribute(absl::StrCat("GPano:", field).c_str()) = value;
  }
  std::ostringstream text;
  kept.save(text, "", pugi::format_raw | pugi::format_no_declaration);
  return std::move(text).str();
}

}  // namespace

Metadata Keep(const Metadata& source, KeptFields fields, int orientation) {
  return {KeptExif(source.exif, fields, orientation),
          fields.panorama ? KeptPanorama(source.xmp) : ""};
}

}  // namespace gridfill
