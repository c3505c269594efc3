#include "tests/codec/writers.h"

#include <lcms2.h>
#include <webp/encode.h>
#include <webp/mux.h>
#include <zlib.h>

#include <algorithm>
#include <cstdlib>
#include <random>
#include <stdexcept>

#include "server/codec/byte_order.h"
#include "server/codec/handle.h"

namespace gridfill {
namespace {

using codec::Handle;
using codec::Unsigned;
using codec::View;
using Profile = Handle<void, cmsCloseProfile>;

void Must(bool succeeded) {
  if (!succeeded) throw std::runtime_error("could not write a test file");
}

std::string Saved(const Profile& profile) {
  cmsUInt32Number size_bytes = 0;
  Must(cmsSaveProfileToMem(profile.get(), nullptr, &size_bytes));
  std::string bytes(size_bytes, '\0');
  Must(cmsSaveProfileToMem(profile.get(), bytes.data(), &size_bytes));
  return bytes.replace(24, 12, Big(2, {2020, 1, 1, 0, 0, 0}));  // In place of the present time.
}

struct MemoryFile {
  std::string bytes;
  size_t offset = 0;

  static tmsize_t Read(thandle_t self, void* out, tmsize_t size_bytes) {
    auto& file = *static_cast<MemoryFile*>(self);
    const size_t count =
        codec::Slice(file.bytes, file.offset).copy(static_cast<char*>(out), size_bytes);
    file.offset += count;
    return static_cast<tmsize_t>(count);
  }
  static tmsize_t Write(thandle_t self, void* data, tmsize_t size_bytes) {
    auto& file = *static_cast<MemoryFile*>(self);
    file.bytes.resize(std::max(file.bytes.size(), file.offset + size_bytes));
    file.bytes.replace(file.offset, size_bytes, View(data, size_bytes));
    file.offset += size_bytes;
    return size_bytes;
  }
  static toff_t Seek(thandle_t self, toff_t offset, int whence) {
    auto& file = *static_cast<MemoryFile*>(self);
    return file.offset = offset + (whence == SEEK_END   ? file.bytes.size()
                                   : whence == SEEK_CUR ? file.offset
                                                        : 0);
  }
  static toff_t Size(thandle_t self) { return static_cast<MemoryFile*>(self)->bytes.size(); }
};

void WriteTiffPage(TIFF* tiff, const TiffPage& page) {
  constexpr int kBlockSide = 16;
  const ImageLayout& layout = page.picture.layout;
  const int bits = page.bits != 0 ? page.bits : 8 * layout.sample_bytes;
  TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, layout.width);
  TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, layout.height);
  TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, bits);
  TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, layout.channels());
  TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, page.photometric);
  TIFFSetField(tiff, TIFFTAG_COMPRESSION, page.compression);
  TIFFSetField(tiff, TIFFTAG_PLANARCONFIG,
               page.planar ? PLANARCONFIG_SEPARATE : PLANARCONFIG_CONTIG);
  if (page.tiled) TIFFSetField(tiff, TIFFTAG_TILEWIDTH, kBlockSide);
  TIFFSetField(tiff, page.tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, kBlockSide);
  if (!page.extra_samples.empty()) {
    TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, static_cast<int>(page.extra_samples.size()),
                 page.extra_samples.data());
  }
  if (page.adjust) page.adjust(tiff);

  ImageLayout part = layout;
  if (page.planar) part.format = PixelFormat::kGray;
  if (page.tiled) part.width = kBlockSide;
  uint32_t index = 0;
  for (int plane = 0; plane < (page.planar ? layout.channels() : 1); ++plane) {
    for (int top = 0; top < layout.height; top += kBlockSide) {
      part.height = page.tiled ? kBlockSide : std::min(kBlockSide, layout.height - top);
      for (int left = 0; left < layout.width; left += part.width) {
        const Picture block = Paint(part, [&](int x, int y, int c) {
          return page.picture.at(std::min(left + x, layout.width - 1),
                                 std::min(top + y, layout.height - 1), plane + c);
        });
        std::string bytes;
        for (const std::string& row : PackedRows(block, bits)) bytes += row;
        if (bits == 16) bytes = View(block.Bytes().data(), part.size_bytes());
        const auto write = page.tiled ? TIFFWriteEncodedTile : TIFFWriteEncodedStrip;
        Must(write(tiff, index++, bytes.data(), std::ssize(bytes)) >= 0);
      }
    }
  }
  Must(TIFFWriteDirectory(tiff));
}

}  // namespace

std::vector<uint8_t> Picture::Bytes() const {
  std::vector<uint8_t> bytes;
  for (const int sample : samples) {
    bytes.push_back(sample & 0xFF);
    if (layout.sample_bytes == 2) bytes.push_back(sample >> 8);
  }
  return bytes;
}

Picture Picture::FromBytes(const ImageLayout& layout, const uint8_t* bytes) {
  return Paint(layout, [&](int, int, int) {
    const int low = *bytes++;
    return layout.sample_bytes == 2 ? low | *bytes++ << 8 : low;
  });
}

Picture Paint(const ImageLayout& layout, const std::function<int(int x, int y, int c)>& sample) {
  Picture picture = {layout};
  for (int y = 0; y < layout.height; ++y) {
    for (int x = 0; x < layout.width; ++x) {
      for (int c = 0; c < layout.channels(); ++c) picture.samples.push_back(sample(x, y, c));
    }
  }
  return picture;
}

Picture Noise(const ImageLayout& layout, unsigned seed) {
  std::mt19937 random(seed);
  return Paint(layout, [&](int, int, int) { return random() >> (32 - 8 * layout.sample_bytes); });
}

Picture Ramps(const ImageLayout& layout) {
  return Paint(layout, [&](int x, int y, int c) {
    const int level = 40 + 45 * c + 40 * x / layout.width + 20 * y / layout.height;
    return layout.sample_bytes == 2 ? level * 257 : level;
  });
}

std::string Big(int size_bytes, std::initializer_list<int64_t> values) {
  std::string bytes;
  for (const int64_t value : values) {
    for (int i = size_bytes - 1; i >= 0; --i) bytes += static_cast<char>(value >> 8 * i);
  }
  return bytes;
}

std::string Little(int size_bytes, std::initializer_list<int64_t> values) {
  std::string bytes;
  for (const int64_t value : values) {
    for (int i = 0; i < size_bytes; ++i) bytes += static_cast<char>(value >> 8 * i);
  }
  return bytes;
}

std::vector<std::string> PackedRows(const Picture& picture, int bits) {
  const int row_samples = picture.layout.width * picture.layout.channels();
  std::vector<std::string> rows;
  for (int y = 0; y < picture.layout.height; ++y) {
    std::string& row = rows.emplace_back((row_samples * bits + 7) / 8, '\0');
    for (int i = 0; i < row_samples * bits; ++i) {
      const int bit = picture.samples[y * row_samples + i / bits] >> (bits - 1 - i % bits) & 1;
      row[i / 8] = static_cast<char>(row[i / 8] | bit << (7 - i % 8));
    }
  }
  return rows;
}

std::string Deflate(std::string_view bytes) {
  uLongf size_bytes = compressBound(bytes.size());
  std::vector<uint8_t> out(size_bytes);
  Must(compress(out.data(), &size_bytes, Unsigned(bytes), bytes.size()) == Z_OK);
  return std::string(View(out.data(), size_bytes));
}

std::string Exif(int orientation, bool big_endian) {
  const auto put = big_endian ? Big : Little;
  const auto entry = [&](int tag, int value) {
    return put(2, {tag, 3}) + put(4, {1}) + put(2, {value, 0});
  };
  return (big_endian ? "MM" : "II") + put(2, {42}) + put(4, {8}) + put(2, {2}) + entry(0x0100, 7) +
         entry(0x0112, orientation) + put(4, {0});
}

std::string RgbProfile(int padding_bytes) {
  const Profile profile(cmsCreate_sRGBProfile());
  const std::vector<uint8_t> padding = Noise({8 + padding_bytes, 1}).Bytes();
  Must(cmsWriteRawTag(profile.get(), cmsSigMetaTag, padding.data(), padding.size()));
  return Saved(profile);
}

std::string GrayProfile(double gamma) {
  const Handle<cmsToneCurve, cmsFreeToneCurve> curve(cmsBuildGamma(nullptr, gamma));
  return Saved(Profile(cmsCreateGrayProfile(cmsD50_xyY(), curve.get())));
}

std::string BlackOnlyCmykProfile() {
  const Profile profile(cmsCreateProfilePlaceholder(nullptr));
  cmsSetProfileVersion(profile.get(), 2.1);
  cmsSetDeviceClass(profile.get(), cmsSigInputClass);
  cmsSetColorSpace(profile.get(), cmsSigCmykData);
  cmsSetPCS(profile.get(), cmsSigLabData);
  std::vector<uint16_t> corners;  // In version 2's Lab. Black varies fastest.
  for (int i = 0; i < 8; ++i)
    corners.insert(corners.end(), {0xFF00, 0x8000, 0x8000, 0, 0x8000, 0x8000});
  const Handle<cmsPipeline, cmsPipelineFree> table(cmsPipelineAlloc(nullptr, 4, 3));
  Must(cmsPipelineInsertStage(table.get(), cmsAT_END,
                              cmsStageAllocCLut16bit(nullptr, 2, 4, 3, corners.data())));
  Must(cmsWriteTag(profile.get(), cmsSigAToB0Tag, table.get()));
  return Saved(profile);
}

std::string WriteJpeg(const Picture& picture,
                      const std::function<void(jpeg_compress_struct&)>& adjust) {
  const ImageLayout& layout = picture.layout;
  jpeg_error_mgr errors;
  jpeg_compress_struct codec = {.err = jpeg_std_error(&errors)};
  jpeg_create_compress(&codec);
  unsigned char* out = nullptr;
  unsigned long size_bytes = 0;
  jpeg_mem_dest(&codec, &out, &size_bytes);
  codec.image_width = layout.width;
  codec.image_height = layout.height;
  codec.input_components = layout.channels();
  codec.in_color_space = layout.channels() == 1   ? JCS_GRAYSCALE
                         : layout.channels() == 3 ? JCS_RGB
                                                  : JCS_CMYK;
  jpeg_set_defaults(&codec);
  jpeg_set_quality(&codec, 95, TRUE);
  if (adjust) adjust(codec);
  jpeg_start_compress(&codec, TRUE);
  std::vector<uint8_t> bytes = picture.Bytes();
  for (int y = 0; y < layout.height; ++y) {
    JSAMPROW row = &bytes[y * layout.row_bytes()];
    jpeg_write_scanlines(&codec, &row, 1);
  }
  jpeg_finish_compress(&codec);
  jpeg_destroy_compress(&codec);
  const Handle<unsigned char, std::free> owner(out);
  return std::string(View(out, size_bytes));
}

std::string JpegSegment(int marker, std::string_view body) {
  return Big(2, {0xFF00 | marker, std::ssize(body) + 2}).append(body);
}

std::string WithSegments(std::string jpeg, std::string_view segments) {
  jpeg.insert(2, segments);
  return jpeg;
}

std::string PngChunk(std::string_view type, std::string_view body) {
  const std::string covered = std::string(type).append(body);
  const auto crc = static_cast<int64_t>(crc32_z(0, Unsigned(covered), covered.size()));
  return Big(4, {std::ssize(body)}) + covered + Big(4, {crc});
}

std::string PngProfileChunk(std::string_view profile) {
  return PngChunk("iCCP", "name" + Big(1, {0, 0}) + Deflate(profile));
}

std::string WritePng(const Picture& picture, const PngOptions& options) {
  struct Pass {
    int left, top, step_x, step_y;
  };
  const std::vector<Pass> whole = {{0, 0, 1, 1}};
  const std::vector<Pass> adam7 = {{0, 0, 8, 8}, {4, 0, 8, 8}, {0, 4, 4, 8}, {2, 0, 4, 4},
                                   {0, 2, 2, 4}, {1, 0, 2, 2}, {0, 1, 1, 2}};
  constexpr int kTypeByChannels[] = {0, 4, 2, 6};
  const ImageLayout& layout = picture.layout;
  const int bits = options.bits != 0 ? options.bits : 8 * layout.sample_bytes;
  const int type =
      options.color_type >= 0 ? options.color_type : kTypeByChannels[layout.channels() - 1];
  std::string rows;
  for (const Pass& pass : options.interlaced ? adam7 : whole) {
    ImageLayout part = layout;
    part.width = (layout.width - pass.left + pass.step_x - 1) / pass.step_x;
    part.height = (layout.height - pass.top + pass.step_y - 1) / pass.step_y;
    if (part.width == 0) continue;
    const Picture reduced = Paint(part, [&](int x, int y, int c) {
      return picture.at(pass.left + x * pass.step_x, pass.top + y * pass.step_y, c);
    });
    for (const std::string& row : PackedRows(reduced, bits)) rows += '\0' + row;
  }
  const std::string header =
      Big(4, {layout.width, layout.height}) + Big(1, {bits, type, 0, 0, options.interlaced});
  return "\x89PNG\r\n\x1A\n" + PngChunk("IHDR", header) + options.before +
         PngChunk("IDAT", Deflate(rows + options.surplus)) + options.after + PngChunk("IEND", "");
}

std::string WriteWebp(const Picture& picture, const WebpOptions& options) {
  const ImageLayout& layout = picture.layout;
  WebPConfig config;
  WebPPicture source;
  Must(WebPConfigInit(&config) && WebPPictureInit(&source));
  config.lossless = config.exact = source.use_argb = options.lossless;
  config.quality = 95;
  source.width = layout.width;
  source.height = layout.height;
  const Handle<WebPPicture, WebPPictureFree> source_owner(&source);
  const auto import = layout.has_alpha() ? WebPPictureImportRGBA : WebPPictureImportRGB;
  Must(import(&source, picture.Bytes().data(), static_cast<int>(layout.row_bytes())));
  WebPMemoryWriter still;
  WebPMemoryWriterInit(&still);
  const Handle<WebPMemoryWriter, WebPMemoryWriterClear> still_owner(&still);
  source.writer = WebPMemoryWrite;
  source.custom_ptr = &still;
  Must(WebPEncode(&config, &source));

  const Handle<WebPMux, WebPMuxDelete> mux(WebPMuxNew());
  const WebPMuxFrameInfo frame = {.bitstream = {still.mem, still.size}, .id = WEBP_CHUNK_ANMF};
  if (options.frames == 1) {
    WebPMuxSetImage(mux.get(), &frame.bitstream, 0);
  } else {
    const WebPMuxAnimParams animation = {};
    WebPMuxSetAnimationParams(mux.get(), &animation);
    for (int i = 0; i < options.frames; ++i) WebPMuxPushFrame(mux.get(), &frame, 0);
  }
  const WebPData exif = {Unsigned(options.exif), options.exif.size()};
  const WebPData profile = {Unsigned(options.profile), options.profile.size()};
  if (exif.size != 0) WebPMuxSetChunk(mux.get(), "EXIF", &exif, 0);
  if (profile.size != 0) WebPMuxSetChunk(mux.get(), "ICCP", &profile, 0);
  WebPData out = {};
  const Handle<WebPData, WebPDataClear> out_owner(&out);
  Must(WebPMuxAssemble(mux.get(), &out) == WEBP_MUX_OK);
  return std::string(View(out.bytes, out.size));
}

std::string WriteTiff(const std::vector<TiffPage>& pages, const char* mode) {
  MemoryFile file;
  Handle<TIFF, TIFFClose> tiff(TIFFClientOpen(
      "test", mode, &file, MemoryFile::Read, MemoryFile::Write, MemoryFile::Seek,
      [](thandle_t) { return 0; }, MemoryFile::Size, nullptr, nullptr));
  Must(tiff != nullptr);
  for (const TiffPage& page : pages) WriteTiffPage(tiff.get(), page);
  tiff.reset();
  return file.bytes;
}

std::string WriteBmp(int width, std::vector<std::string> rows, const BmpOptions& options) {
  if (!options.top_down) std::ranges::reverse(rows);
  const bool run_length = options.compression == 1 || options.compression == 2;
  std::string body;
  for (const std::string& row : rows) {
    body += row;
    if (!run_length) body.resize((body.size() + 3) / 4 * 4);
  }
  const int64_t height = options.top_down ? -std::ssize(rows) : std::ssize(rows);
  std::string info = Little(4, {options.header_bytes}) +
                     Little(options.header_bytes == 12 ? 2 : 4, {width, height}) +
                     Little(2, {1, options.bits});
  if (options.header_bytes > 12) {
    info += Little(4, {options.compression, std::ssize(body), 0, 0, 0, 0}) + options.masks;
    info.resize(std::max<size_t>(info.size(), options.header_bytes));
  }
  info += options.palette;
  if (!options.profile.empty()) {
    info.replace(56, 4, "DEBM");
    info.replace(112, 8, Little(4, {std::ssize(info + body), std::ssize(options.profile)}));
  }
  const std::string rest = info + body + options.profile;
  return "BM" + Little(4, {14 + std::ssize(rest), 0, 14 + std::ssize(info)}) + rest;
}

std::string WriteGif(const Picture& indices, int transparent_index, int frames,
                     std::string_view extensions) {
  // With codes of 8 bits, cleared before they would widen, each byte stands for one pixel.
  constexpr char kClear = '\x80';
  constexpr char kEnd = '\x81';
  const std::string size = Little(2, {indices.layout.width, indices.layout.height});
  std::string file = "GIF89a" + size + Big(1, {0xF6, 0, 0});
  for (int i = 0; i < 128; ++i) file += Big(1, {i, 2 * i, 255 - i});
  file += extensions;
  for (int frame = 0; frame < frames; ++frame) {
    if (transparent_index >= 0) file += Big(1, {'!', 0xF9, 4, 1, 0, 0, transparent_index, 0});
    file += "," + Little(2, {0, 0}) + size + Big(1, {0, 7});
    for (size_t at = 0; at < indices.samples.size(); at += 100) {
      const size_t count = std::min<size_t>(100, indices.samples.size() - at);
      file += {static_cast<char>(count + 1), kClear};
      for (size_t i = at; i < at + count; ++i) file += static_cast<char>(indices.samples[i]);
    }
    file += {1, kEnd, 0};
  }
  return file + ";";
}

std::string WriteAvif(const Picture& picture, int depth,
                      const std::function<void(avifImage&)>& adjust, int frames) {
  constexpr avifRGBFormat kByChannels[] = {AVIF_RGB_FORMAT_GRAY, AVIF_RGB_FORMAT_GRAYA,
                                           AVIF_RGB_FORMAT_RGB, AVIF_RGB_FORMAT_RGBA};
  const ImageLayout& layout = picture.layout;
  const bool color = layout.channels() >= 3;
  const Handle<avifImage, avifImageDestroy> image(
      avifImageCreate(layout.width, layout.height, depth,
                      color ? AVIF_PIXEL_FORMAT_YUV444 : AVIF_PIXEL_FORMAT_YUV400));
  if (color) image->matrixCoefficients = AVIF_MATRIX_COEFFICIENTS_IDENTITY;
  if (adjust) adjust(*image);
  std::vector<uint8_t> bytes = picture.Bytes();
  avifRGBImage rgb;
  avifRGBImageSetDefaults(&rgb, image.get());
  rgb.format = kByChannels[layout.channels() - 1];
  rgb.depth = 8 * layout.sample_bytes;
  rgb.pixels = bytes.data();
  rgb.rowBytes = layout.row_bytes();
  Must(avifImageRGBToYUV(image.get(), &rgb) == AVIF_RESULT_OK);

  const Handle<avifEncoder, avifEncoderDestroy> encoder(avifEncoderCreate());
  encoder->speed = AVIF_SPEED_FASTEST;
  encoder->quality = encoder->qualityAlpha = AVIF_QUALITY_LOSSLESS;
  const avifAddImageFlags flags =
      frames == 1 ? AVIF_ADD_IMAGE_FLAG_SINGLE : AVIF_ADD_IMAGE_FLAG_NONE;
  for (int i = 0; i < frames; ++i) {
    Must(avifEncoderAddImage(encoder.get(), image.get(), 1, flags) == AVIF_RESULT_OK);
  }
  avifRWData out = AVIF_DATA_EMPTY;
  const Handle<avifRWData, avifRWDataFree> owner(&out);
  Must(avifEncoderFinish(encoder.get(), &out) == AVIF_RESULT_OK);
  return std::string(View(out.data, out.size));
}

}  // namespace gridfill
