#include "tests/codec/samples.h"

#include <array>
#include <utility>

#include "absl/strings/str_cat.h"
#include "server/codec/byte_order.h"
#include "tests/codec/jxl_writer.h"

namespace gridfill {
namespace {

using absl::StrCat;
using enum PixelFormat;
using std::string_literals::operator""s;

// Odd sides, and more than one strip, tile and JPEG unit each way.
ImageLayout Small(PixelFormat format, int sample_bytes = 1) {
  return {21, 19, format, sample_bytes};
}

// Noise that fits `bits`.
Picture Levels(int bits, PixelFormat format = kGray) {
  const Picture noise = Noise(Small(format, 2));
  return Paint(Small(format, bits > 8 ? 2 : 1),
               [&](int x, int y, int c) { return noise.at(x, y, c) >> (16 - bits); });
}

Picture Stretched(const Picture& levels, int bits) {
  const int64_t top = (1 << bits) - 1;
  return Paint(levels.layout, [&](int x, int y, int c) {
    return (levels.at(x, y, c) * int64_t{levels.full()} + top / 2) / top;
  });
}

std::array<int, 4> PaletteEntry(int index) {
  return {index, 2 * index % 256, 255 - index, index ^ 85};
}

Picture LookedUp(const Picture& indices, PixelFormat format = kRgb) {
  return Paint(Small(format),
               [&](int x, int y, int c) { return PaletteEntry(indices.at(x, y, 0))[c]; });
}

Picture Flat(PixelFormat format, std::array<int, 4> pixel) {
  return Paint(Small(format), [&](int, int, int c) { return pixel[c]; });
}

void AddJpegs(std::vector<Sample>& all) {
  constexpr int kLoss = 6;
  const Picture rgb = Ramps(Small(kRgb));
  const Picture gray = Ramps(Small(kGray));
  const auto add = [&](const std::string& name, bool plain,
                       const std::function<void(jpeg_compress_struct&)>& adjust) {
    all.push_back({"JPEG-" + name, WriteJpeg(rgb, adjust), rgb, kLoss, 1, "", plain});
  };
  for (const auto& [h, v] : {std::pair{1, 1}, {2, 1}, {1, 2}, {2, 2}, {4, 1}, {4, 2}}) {
    add(StrCat("sampling", h, "x", v), h <= 2, [h, v](jpeg_compress_struct& codec) {
      codec.comp_info[0].h_samp_factor = h;
      codec.comp_info[0].v_samp_factor = v;
    });
  }
  add("mixed-sampling", false, [](auto& codec) { codec.comp_info[1].h_samp_factor = 2; });
  add("optimized", true, [](auto& codec) { codec.optimize_coding = TRUE; });
  add("restarts", true, [](auto& codec) { codec.restart_interval = 1; });
  add("progressive", false, [](auto& codec) { jpeg_simple_progression(&codec); });
  add("arithmetic", false, [](auto& codec) { codec.arith_code = TRUE; });
  add("rgb-coded", false, [](auto& codec) { jpeg_set_colorspace(&codec, JCS_RGB); });
  add("three-scans", false, [](auto& codec) {
    static constexpr jpeg_scan_info kScans[] = {{1, {0}, 0, 63}, {1, {1}, 0, 63}, {1, {2}, 0, 63}};
    codec.scan_info = kScans;
    codec.num_scans = 3;
  });

  const std::string jpeg = WriteJpeg(rgb);
  const auto exif = [](const std::string& block) { return JpegSegment(0xE1, "Exif\0\0"s + block); };
  const auto icc = [](int part, int parts, const std::string& bytes) {
    return JpegSegment(0xE2, "ICC_PROFILE\0"s + Big(1, {part, parts}) + bytes);
  };
  const std::string profile = RgbProfile();
  const std::string thumbnail =
      WriteJpeg(Ramps({8, 8}), [](auto& codec) { codec.optimize_coding = TRUE; });
  const std::string phone = JpegSegment(0xE1, "http://ns.adobe.com/xap/1.0/\0<x/>"s) +
                            exif(Exif(6, false) + thumbnail) + icc(2, 2, profile.substr(99)) +
                            JpegSegment(0xE2, "MPF\0...."s) + icc(1, 2, profile.substr(0, 99));
  all.push_back({"JPEG-phone", WithSegments(jpeg, phone) + thumbnail + "video", rgb, kLoss, 6,
                 profile, true});
  all.push_back({"JPEG-gray", WithSegments(WriteJpeg(gray), icc(1, 1, GrayProfile())), gray, kLoss,
                 1, GrayProfile(), true});
  all.push_back({"JPEG-broken-metadata",
                 WithSegments(jpeg, exif("MM\0*\xFF\xFF\xFF\xFF"s) + icc(1, 2, profile)), rgb,
                 kLoss, 1, "", true});
  all.push_back({"JPEG-gray-profile-on-color", WithSegments(jpeg, icc(1, 1, GrayProfile())), rgb,
                 kLoss, 1, "", true});
  all.push_back(
      {"JPEG-junk", WithSegments(jpeg, JpegSegment(0xFE, "") + "junk"), rgb, kLoss, 1, "", true});
  all.push_back({"JPEG-fill-bytes", WithSegments(jpeg, "\xFF\xFF"), rgb, kLoss, 1, "", true});

  const Picture inverted_inks = Flat(kRgba, {255, 128, 0, 200});
  const Picture ideal = Flat(kRgb, {200, 100, 0});
  all.push_back({"JPEG-cmyk", WriteJpeg(inverted_inks), ideal, 2});
  all.push_back(
      {"JPEG-ycck",
       WriteJpeg(inverted_inks, [](auto& codec) { jpeg_set_colorspace(&codec, JCS_YCCK); }), ideal,
       2});
  all.push_back(
      {"JPEG-cmyk-profile",
       WithSegments(WriteJpeg(Flat(kRgba, {255, 128, 0, 255})), icc(1, 1, BlackOnlyCmykProfile())),
       Flat(kRgb, {255, 255, 255}), 2});
}

void AddPngs(std::vector<Sample>& all) {
  for (const PixelFormat format : {kGray, kGrayAlpha, kRgb, kRgba}) {
    for (const int sample_bytes : {1, 2}) {
      const Picture picture = Noise({9, 10, format, sample_bytes});
      const std::string name = StrCat("PNG-", picture.layout.channels(), "x", 8 * sample_bytes);
      all.push_back({name, WritePng(picture), picture});
      all.push_back({name + "-interlaced", WritePng(picture, {.interlaced = true}), picture});
    }
  }
  for (const int bits : {1, 2, 4, 8}) {
    const Picture levels = Levels(bits);
    const Picture gray = Stretched(levels, bits);
    all.push_back({StrCat("PNG-gray", bits), WritePng(levels, {.bits = bits}), gray});
    const int key = levels.samples[0];
    all.push_back({StrCat("PNG-gray-key", bits),
                   WritePng(levels, {.bits = bits, .before = PngChunk("tRNS", Big(2, {key}))}),
                   Paint(Small(kGrayAlpha), [&](int x, int y, int c) {
                     return c == 0 ? gray.at(x, y, 0) : levels.at(x, y, 0) == key ? 0 : 255;
                   })});
    std::string colors;
    std::string alphas;
    for (int i = 0; i < 1 << bits; ++i) {
      const auto [red, green, blue, alpha] = PaletteEntry(i);
      colors += Big(1, {red, green, blue});
      alphas += Big(1, {alpha});
    }
    PngOptions options = {.color_type = 3, .bits = bits, .before = PngChunk("PLTE", colors)};
    all.push_back({StrCat("PNG-palette", bits), WritePng(levels, options), LookedUp(levels)});
    options.before += PngChunk("tRNS", alphas);
    all.push_back(
        {StrCat("PNG-palette-alpha", bits), WritePng(levels, options), LookedUp(levels, kRgba)});
  }
  const Picture rgb = Ramps(Small(kRgb));
  std::string bad_crc = PngChunk("tEXt", "a\0b"s);
  bad_crc.back() ^= 1;
  all.push_back(
      {"PNG-metadata",
       WritePng(rgb, {.before = PngProfileChunk(RgbProfile()) + PngChunk("gAMA", Big(4, {100000})),
                      .after = PngChunk("eXIf", Exif(8))}),
       rgb, 0, 8, RgbProfile()});
  all.push_back(
      {"PNG-quirks",
       WritePng(rgb, {.before = bad_crc + PngChunk("iCCP", "x\0\0junk"s), .surplus = "more"}) +
           "trailing",
       rgb});
  all.push_back(
      {"PNG-one-frame", WritePng(rgb, {.before = PngChunk("acTL", Big(4, {1, 0}))}), rgb});
}

void AddWebps(std::vector<Sample>& all) {
  for (const PixelFormat format : {kRgb, kRgba}) {
    const Picture noise = Noise(Small(format));
    const Picture ramps = Ramps(Small(format));
    const int channels = noise.layout.channels();
    all.push_back({StrCat("WebP-lossless", channels), WriteWebp(noise), noise});
    all.push_back(
        {StrCat("WebP-lossy", channels), WriteWebp(ramps, {.lossless = false}), ramps, 6});
    const std::string exif = (format == kRgb ? "" : "Exif\0\0"s) + Exif(7);
    all.push_back({StrCat("WebP-metadata", channels),
                   WriteWebp(ramps, {.exif = exif, .profile = RgbProfile()}), ramps, 0, 7,
                   RgbProfile()});
  }
}

void AddTiffLayouts(std::vector<Sample>& all) {
  for (const int sample_bytes : {1, 2}) {
    for (const bool planar : {false, true}) {
      for (const bool tiled : {false, true}) {
        const Picture picture = Noise(Small(planar == tiled ? kRgba : kGrayAlpha, sample_bytes));
        const TiffPage page = {
            .picture = picture,
            .photometric = planar == tiled ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK,
            .compression = tiled ? COMPRESSION_ADOBE_DEFLATE : COMPRESSION_NONE,
            .planar = planar,
            .tiled = tiled,
            .extra_samples = {EXTRASAMPLE_UNASSALPHA}};
        all.push_back(
            {StrCat("TIFF-", 8 * sample_bytes, planar ? "-planar" : "", tiled ? "-tiled" : ""),
             WriteTiff({page}, planar ? "wb" : "wl"), picture});
      }
    }
  }
  const Picture rgb = Ramps(Small(kRgb));
  const std::string profile = RgbProfile();
  const TiffPage tagged = {
      .picture = rgb, .compression = COMPRESSION_LZW, .adjust = [&](TIFF* tiff) {
        TIFFSetField(tiff, TIFFTAG_PREDICTOR, PREDICTOR_HORIZONTAL);
        TIFFSetField(tiff, TIFFTAG_ORIENTATION, 5);
        TIFFSetField(tiff, TIFFTAG_ICCPROFILE, static_cast<uint32_t>(profile.size()),
                     profile.data());
      }};
  const TiffPage thumbnail = {.picture = Ramps({4, 4, kRgb}), .adjust = [](TIFF* tiff) {
                                TIFFSetField(tiff, TIFFTAG_SUBFILETYPE, FILETYPE_REDUCEDIMAGE);
                              }};
  all.push_back({"TIFF-big", WriteTiff({tagged}, "w8"), rgb, 0, 5, profile});
  all.push_back({"TIFF-thumbnail-last", WriteTiff({tagged, thumbnail}), rgb, 0, 5, profile});
  all.push_back({"TIFF-thumbnail-first", WriteTiff({thumbnail, tagged}), rgb, 0, 5, profile});
}

void AddTiffColors(std::vector<Sample>& all) {
  const auto add = [&](const std::string& name, const TiffPage& page, const Picture& picture,
                       int loss = 0) {
    all.push_back({"TIFF-" + name, WriteTiff({page}), picture, loss});
  };
  for (const int bits : {1, 4, 12}) {
    const Picture gray = Stretched(Levels(bits), bits);
    add(StrCat("gray", bits), {Levels(bits), PHOTOMETRIC_MINISBLACK, bits}, gray);
    add(StrCat("white-is-zero", bits),
        {Levels(bits), PHOTOMETRIC_MINISWHITE, bits,
         bits == 1 ? COMPRESSION_CCITTFAX4 : COMPRESSION_PACKBITS},
        Paint(gray.layout, [&](int x, int y, int) { return gray.full() - gray.at(x, y, 0); }));
  }
  for (const int scale : {1, 256, 257}) {
    const auto set_palette = [scale](TIFF* tiff) {
      uint16_t maps[3][16];
      for (int i = 0; i < 48; ++i) maps[i % 3][i / 3] = PaletteEntry(i / 3)[i % 3] * scale;
      TIFFSetField(tiff, TIFFTAG_COLORMAP, maps[0], maps[1], maps[2]);
    };
    add(StrCat("palette-times", scale),
        {.picture = Levels(4),
         .photometric = PHOTOMETRIC_PALETTE,
         .bits = 4,
         .adjust = set_palette},
        LookedUp(Levels(4)));
  }
  const Picture stored = Flat(kRgba, {10, 20, 51, 51});
  add("premultiplied", {.picture = stored, .extra_samples = {EXTRASAMPLE_ASSOCALPHA}},
      Flat(kRgba, {50, 100, 255, 51}));
  add("selection", {.picture = stored, .extra_samples = {EXTRASAMPLE_UNSPECIFIED}},
      Flat(kRgb, {10, 20, 51}));
  add("undeclared-alpha", {stored}, stored);
  add("cmyk", {Flat(kRgba, {0, 127, 255, 55}), PHOTOMETRIC_SEPARATED}, Flat(kRgb, {200, 100, 0}));
  add("cmyk-profile",
      {.picture = Flat(kRgba, {0, 127, 255, 0}),
       .photometric = PHOTOMETRIC_SEPARATED,
       .adjust =
           [](TIFF* tiff) {
             const std::string profile = BlackOnlyCmykProfile();
             TIFFSetField(tiff, TIFFTAG_ICCPROFILE, static_cast<uint32_t>(profile.size()),
                          profile.data());
           }},
      Flat(kRgb, {255, 255, 255}), 2);
  add("jpeg",
      {.picture = Ramps(Small(kRgb)),
       .photometric = PHOTOMETRIC_YCBCR,
       .compression = COMPRESSION_JPEG,
       .adjust = [](TIFF* tiff) { TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB); }},
      Ramps(Small(kRgb)), 8);
  add("lab", {Flat(kRgb, {255, 0, 0}), PHOTOMETRIC_CIELAB}, Flat(kRgb, {255, 255, 255}), 8);
  const Picture luma = Noise(Small(kGray));
  for (const bool tiled : {false, true}) {
    add(tiled ? "ycbcr-tiled" : "ycbcr",
        {.picture = Paint(Small(kRgb),
                          [&](int x, int y, int c) { return c == 0 ? luma.at(x, y, 0) : 128; }),
         .photometric = PHOTOMETRIC_YCBCR,
         .tiled = tiled,
         .adjust = [](TIFF* tiff) { TIFFSetField(tiff, TIFFTAG_YCBCRSUBSAMPLING, 1, 1); }},
        Paint(Small(kRgb), [&](int x, int y, int) { return luma.at(x, y, 0); }), 1);
  }
}

void AddBmps(std::vector<Sample>& all) {
  const auto add = [&](const std::string& name, const std::vector<std::string>& rows,
                       const BmpOptions& options, const Picture& picture) {
    all.push_back({"BMP-" + name, WriteBmp(picture.layout.width, rows, options), picture, 0, 1,
                   options.profile});
  };
  const Picture rgba = Noise(Small(kRgba));
  const Picture rgb = Paint(Small(kRgb), [&](int x, int y, int c) { return rgba.at(x, y, c); });
  const auto blue_first = [&](PixelFormat format, bool zero_alpha = false) {
    return PackedRows(
        Paint(Small(format),
              [&](int x, int y, int c) {
                return c < 3 ? rgba.at(x, y, 2 - c) : zero_alpha ? 0 : rgba.at(x, y, 3);
              }),
        8);
  };
  add("24", blue_first(kRgb), {}, rgb);
  add("24-core", blue_first(kRgb), {.header_bytes = 12}, rgb);
  add("24-top-down-profile", blue_first(kRgb),
      {.header_bytes = 124, .top_down = true, .profile = RgbProfile()}, rgb);
  add("32-padded", blue_first(kRgba), {.bits = 32, .top_down = true}, rgb);
  const BmpOptions with_alpha = {32, 3, 108, false,
                                 Little(4, {0xFF0000, 0xFF00, 0xFF, 0xFF000000})};
  add("32-alpha", blue_first(kRgba), with_alpha, rgba);
  add("32-unused-alpha", blue_first(kRgba, true), with_alpha,
      Paint(rgba.layout, [&](int x, int y, int c) { return c < 3 ? rgba.at(x, y, c) : 255; }));
  for (const int header_bytes : {40, 124}) {
    add(StrCat("565-header", header_bytes), {Little(2, {0xF800, 0x07E0, 0x001F})},
        {16, 3, header_bytes, false, Little(4, {0xF800, 0x07E0, 0x001F})},
        Paint({3, 1, kRgb}, [](int x, int, int c) { return x == c ? 255 : 0; }));
  }
  std::string colors;
  std::string grays;
  for (int i = 0; i < 256; ++i) {
    colors += Big(1, {PaletteEntry(i)[2], PaletteEntry(i)[1], PaletteEntry(i)[0], 0});
    grays += Big(1, {i, i, i, 0});
  }
  for (const int bits : {1, 4, 8}) {
    add(StrCat("palette", bits), PackedRows(Levels(bits), bits),
        {.bits = bits, .palette = colors.substr(0, 4 << bits)}, LookedUp(Levels(bits)));
  }
  add("gray", PackedRows(Levels(8), 8), {.bits = 8, .palette = grays}, Levels(8));
  add("run-length4", {Big(1, {3, 0x97, 0, 1}), Big(1, {3, 0x55, 0, 0})},
      {.bits = 4, .compression = 2, .palette = grays.substr(0, 64)}, {{3, 2}, {9, 7, 9, 5, 5, 5}});
  add("run-length8", {Big(1, {2, 9, 1, 7, 0, 1}), Big(1, {3, 5, 0, 0})},
      {.bits = 8, .compression = 1, .palette = grays}, {{3, 2}, {9, 9, 7, 5, 5, 5}});
}

void AddGifs(std::vector<Sample>& all) {
  const Picture indices = Levels(7);
  all.push_back({"GIF-opaque", WriteGif(indices), LookedUp(indices)});
  const int key = indices.samples[0];
  all.push_back(
      {"GIF-transparent", WriteGif(indices, key), Paint(Small(kRgba), [&](int x, int y, int c) {
         const int index = indices.at(x, y, 0);
         // What shows under a transparent pixel is the background, entry 0.
         return c < 3 ? PaletteEntry(index == key ? 0 : index)[c] : index == key ? 0 : 255;
       })});
  const std::string profile = RgbProfile();
  std::string extension = "!\xFF\x0BICCRGBG1012";
  for (size_t at = 0; at < profile.size(); at += 255) {
    const std::string piece = profile.substr(at, 255);
    extension += Big(1, {std::ssize(piece)}) + piece;
  }
  all.push_back({"GIF-profile", WriteGif(indices, -1, 1, extension + "\0!\xFE\x02hi\0"s),
                 LookedUp(indices), 0, 1, profile});
}

void AddAvifs(std::vector<Sample>& all) {
  for (const PixelFormat format : {kGray, kGrayAlpha, kRgb, kRgba}) {
    const Picture picture = Ramps(Small(format));
    all.push_back({StrCat("AVIF-", picture.layout.channels(), "x8"), WriteAvif(picture), picture});
  }
  for (const int depth : {10, 12}) {
    const Picture picture = Ramps(Small(depth == 10 ? kRgba : kGray, 2));
    all.push_back({StrCat("AVIF-", depth), WriteAvif(picture, depth), picture, 65536 >> depth});
  }
  const Picture rgb = Ramps(Small(kRgb));
  const std::string profile = RgbProfile();
  const std::string edited = WriteAvif(rgb, 8, [&](avifImage& image) {
    const avifCropRect part = {3, 1, 10, 12};
    avifDiagnostics ignored = {};
    if (avifCleanApertureBoxFromCropRect(&image.clap, &part, image.width, image.height, &ignored) &&
        avifImageSetProfileICC(&image, codec::Unsigned(profile), profile.size()) ==
            AVIF_RESULT_OK) {
      image.transformFlags = AVIF_TRANSFORM_CLAP | AVIF_TRANSFORM_IROT;
      image.irot.angle = 3;
    }
  });
  all.push_back(
      {"AVIF-cropped", edited,
       Paint({10, 12, kRgb}, [&](int x, int y, int c) { return rgb.at(x + 3, y + 1, c); }), 0, 6,
       profile});
}

void AddJxls(std::vector<Sample>& all) {
  for (const PixelFormat format : {kGray, kGrayAlpha, kRgb, kRgba}) {
    for (const int sample_bytes : {1, 2}) {
      const Picture picture = Ramps(Small(format, sample_bytes));
      all.push_back({StrCat("JPEG XL-", picture.layout.channels(), "x", 8 * sample_bytes),
                     WriteJxl({&picture, 1}), picture});
    }
  }
  const Picture rgb = Ramps(Small(kRgb));
  const std::string profile = RgbProfile();
  all.push_back({"JPEG XL-lossy", WriteJxl({&rgb, 1}, {.lossless = false}), rgb, 24});
  all.push_back({"JPEG XL-turned", WriteJxl({&rgb, 1}, {.orientation = 6, .profile = profile}), rgb,
                 0, 6, profile});
}

}  // namespace

const std::vector<Sample>& Samples() {
  static const std::vector<Sample> samples = [] {
    std::vector<Sample> all;
    for (const auto add : {AddJpegs, AddPngs, AddWebps, AddTiffLayouts, AddTiffColors, AddBmps,
                           AddGifs, AddAvifs, AddJxls}) {
      add(all);
    }
    return all;
  }();
  return samples;
}

}  // namespace gridfill
