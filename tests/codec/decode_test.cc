#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "server/base/status.h"
#include "server/codec/codec.h"
#include "server/codec/icc.h"
#include "server/formats/jpeg/decode.h"
#include "server/formats/jpeg/markers.h"
#include "tests/codec/expect.h"
#include "tests/codec/samples.h"

namespace gridfill {
namespace {

using enum PixelFormat;
using std::string_literals::operator""s;

absl::StatusOr<Picture> Read(std::string_view file, uint8_t fill = 0) {
  ASSIGN_OR_RETURN(const FileInfo info, Probe(file, 1 << 18));
  std::vector<uint8_t> pixels(info.layout.size_bytes(), fill);
  RETURN_IF_ERROR(Decode(file, info, pixels.data(), Never));
  return Picture::FromBytes(info.layout, pixels.data());
}

absl::Status ProbeStatus(std::string_view file) { return Probe(file, kMaxPixels).status(); }

std::string File(std::string_view name) {
  const auto found = std::ranges::find(Samples(), name, &Sample::name);
  return Samples().at(found - Samples().begin()).file;
}

// Overwrites the bytes at an offset from where `landmark` first is.
std::string Patched(std::string file, std::string_view landmark, int offset,
                    std::string_view bytes) {
  file.replace(file.find(landmark) + offset, bytes.size(), bytes);
  return file;
}

std::string FormatName(const Sample& sample) {
  return sample.name.substr(0, sample.name.find('-'));
}

TEST(EverySample, DecodesToItsPixelsAndMetadata) {
  for (const Sample& sample : Samples()) {
    SCOPED_TRACE(sample.name);
    const absl::StatusOr<FileInfo> info = Probe(sample.file, kMaxPixels);
    const absl::StatusOr<Picture> picture = Read(sample.file);
    EXPECT_EQ(picture.status(), absl::OkStatus());
    if (!picture.ok()) continue;
    EXPECT_TRUE(Near(*picture, sample.picture, sample.tolerance_levels));
    EXPECT_EQ(info->orientation, sample.orientation);
    EXPECT_TRUE(info->icc_profile == sample.profile);
    EXPECT_EQ(info->format == FileFormat::kJpeg && codec::JpegDetailsOf(*info).scan,
              sample.plain_jpeg);
    EXPECT_EQ(info->lossless, FormatName(sample) == "WebP" && sample.tolerance_levels == 0);
  }
}

TEST(EverySample, CutAnywhereIsRefusedByNameOrLosesNoPixel) {
  constexpr size_t kLongestSignatureBytes = 12;
  for (const Sample& sample : Samples()) {
    const Picture whole = Read(sample.file).value();
    for (size_t size = 0; size < sample.file.size(); ++size) {
      // A copy, so that a sanitizer sees any read past its end.
      const absl::StatusOr<Picture> cut = Read(sample.file.substr(0, size));
      ASSERT_TRUE(
          cut.ok() ? Near(*cut, whole, 0)
                   : Refuses(cut.status(), size < kLongestSignatureBytes ? "" : FormatName(sample)))
          << sample.name << " cut to " << size;
    }
  }
}

TEST(EverySample, DamagedAtRandomIsRefusedOrWrittenWholeAndInSilence) {
  std::mt19937 random(1);
  const std::vector<Sample>& samples = Samples();
  testing::internal::CaptureStderr();
  for (const Sample& sample : samples) {
    for (int trial = 0; trial < 30; ++trial) {
      std::string file = sample.file;
      for (int i = 0; i <= trial % 3; ++i)
        file[random() % file.size()] = static_cast<char>(random());
      const absl::StatusOr<Picture> picture = Read(file, 0x00);
      EXPECT_TRUE(picture.ok() ? Near(*picture, Read(file, 0xFF).value(), 0)
                               : Refuses(picture.status(), ""))
          << sample.name << ", trial " << trial;
    }
  }
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

TEST(EverySample, MeetsThePixelLimitExactly) {
  for (const Sample& sample : Samples()) {
    if (sample.name == "AVIF-cropped") continue;  // Its hidden pixels count too.
    const int64_t pixels = sample.picture.layout.pixels();
    EXPECT_TRUE(Probe(sample.file, pixels).ok()) << sample.name;
    EXPECT_TRUE(Refuses(Probe(sample.file, pixels - 1).status(), "limit")) << sample.name;
  }
}

TEST(EverySample, DecodesAlikeOnSeveralThreads) {
  const auto read_all = [] {
    for (const Sample& sample : Samples()) {
      EXPECT_TRUE(Near(Read(sample.file).value(), sample.picture, sample.tolerance_levels));
    }
  };
  const std::jthread threads[] = {std::jthread(read_all), std::jthread(read_all),
                                  std::jthread(read_all)};
}

TEST(Decode, StopsWhenAskedPartWay) {
  for (const char* name : {"JPEG-progressive", "JPEG-cmyk", "PNG-3x8", "WebP-lossy3",
                           "TIFF-8-tiled", "TIFF-ycbcr", "BMP-32-alpha", "AVIF-3x8"}) {
    const std::string file = File(name);
    const FileInfo info = Probe(file, kMaxPixels).value();
    std::vector<uint8_t> pixels(info.layout.size_bytes());
    int calls = 0;
    EXPECT_TRUE(absl::IsCancelled(Decode(file, info, pixels.data(), [&] { return ++calls > 1; })))
        << name;
  }
}

TEST(Probe, NamesWhatItRefuses) {
  const Picture rgb = Ramps({16, 16, kRgb});
  const std::string jpeg = WriteJpeg(rgb);
  const auto floats = [](TIFF* tiff) {
    TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_IEEEFP);
  };
  const auto preview = [](TIFF* tiff) {
    const toff_t child = 0;
    TIFFSetField(tiff, TIFFTAG_SUBFILETYPE, FILETYPE_REDUCEDIMAGE);
    TIFFSetField(tiff, TIFFTAG_SUBIFD, 1, &child);
  };
  const std::pair<std::string, const char*> cases[] = {
      {"", "format"},
      {"<html>404 Not Found</html>", "JPEG, PNG, WebP, TIFF, BMP, GIF, AVIF, JPEG XL"},
      {"BMW makes cars and motorcycles", "format"},
      {"P5 1 1 255 x", "format"},  // OpenCV would decode it.
      {Big(4, {24}) + "ftypheic\0\0\0\0mif1heic"s, "HEIC"},
      {Patched(jpeg, "\xFF\xC0", 4, "\x0C"), "12-bit JPEG"},
      {WriteJpeg(rgb, [](auto& codec) { jpeg_enable_lossless(&codec, 1, 0); }), "lossless JPEG"},
      {Patched(jpeg, "\xFF\xC0", 1, "\xC5"), "hierarchical JPEG"},
      {WritePng(rgb, {.before = PngChunk("acTL", Big(4, {2, 0}))}), "fewer frames"},
      {WriteTiff({{rgb}, {rgb}}), "multi-page TIFF"},
      {WriteTiff({{.picture = Ramps({4, 4, kRgb, 2}), .adjust = floats}}), "floating-point"},
      {WriteTiff({{.picture = rgb, .adjust = preview}, {rgb}}), "raw file"},
      {WriteBmp(1, {"...."}, {.compression = 4}), "BMP"},
  };
  for (const auto& [file, naming] : cases) EXPECT_TRUE(Refuses(ProbeStatus(file), naming));
}

TEST(Probe, CountsTheFramesOfAnAnimationAgainstThePixelLimit) {
  const Picture rgb = Ramps({16, 16, kRgb});
  for (const std::string& file : {WriteWebp(rgb, {.frames = 2}), WriteGif(Ramps({16, 16}), -1, 2),
                                  WriteAvif(rgb, 8, {}, 2)}) {
    EXPECT_EQ(Probe(file, 512).value().animation.frames(), 2);
    EXPECT_TRUE(Refuses(Probe(file, 511).status(), "2 frames"));
    EXPECT_EQ(Probe(file, 256, {.first_frame = true}).value().animation.frames(), 1);
  }
}

TEST(Probe, RefusesAHugeSizeBeforeItLooksAtTheBody) {
  const auto without_end = [](const std::string& file) { return file.substr(0, file.size() - 20); };
  const auto tiff_side = [](const std::string& file, int tag) {
    return Patched(file, Little(2, {tag, 3}) + Little(4, {1}), 8, Little(2, {30000}));
  };
  for (const std::string& file : {
           without_end(Patched(File("JPEG-gray"), "\xFF\xC0", 5, Big(2, {30000, 30000}))),
           without_end(Patched(File("JPEG-gray"), "\xFF\xC0", 5, Big(2, {1, 65501}))),
           without_end(Patched(File("PNG-3x8"), "IHDR", 4, Big(4, {30000, 30000}))),
           without_end(Patched(File("PNG-3x8"), "IHDR", 4, Big(4, {0xFFFFFFFF, 0xFFFFFFFF}))),
           without_end(Patched(File("PNG-3x8"), "IHDR", 4, Big(4, {65536, 1}))),
           without_end(Patched(File("WebP-metadata3"), "VP8X", 12, Little(3, {99999, 99999}))),
           without_end(Patched(File("WebP-lossy3"), "VP8 ", 14, Little(2, {16000, 16000}))),
           without_end(Patched(File("BMP-24"), "BM", 18, Little(4, {1, -0x80000000LL}))),
           without_end(Patched(File("GIF-opaque"), "GIF", 6, Little(2, {30000, 30000}))),
           without_end(Patched(File("AVIF-3x8"), "ispe", 8, Big(4, {30000, 30000}))),
           without_end(Patched(File("AVIF-3x8"), "ispe", 8, Big(4, {12000, 12000}))),
           tiff_side(tiff_side(File("TIFF-8"), TIFFTAG_IMAGEWIDTH), TIFFTAG_IMAGELENGTH),
           tiff_side(File("TIFF-8-tiled"), TIFFTAG_TILEWIDTH),
       }) {
    EXPECT_TRUE(Refuses(ProbeStatus(file), "limit")) << file.substr(0, 12);
  }
}

TEST(Probe, ReadsEveryOrientationAndIgnoresOthers) {
  const Picture rgb = Ramps({8, 8, kRgb});
  for (int value = 0; value <= 9; ++value) {
    const std::string exif = Exif(value, value % 2 == 0);
    // libavif's own mapping from EXIF to irot and imir is the oracle for that format.
    const auto from_exif = [&](avifImage& image) {
      ASSERT_EQ(avifImageSetMetadataExif(&image, reinterpret_cast<const uint8_t*>(exif.data()),
                                         exif.size()),
                AVIF_RESULT_OK);
    };
    for (const std::string& file :
         {WithSegments(WriteJpeg(rgb), JpegSegment(0xE1, "Exif\0\0"s + exif)),
          WritePng(rgb, {.before = PngChunk("eXIf", exif)}), WriteWebp(rgb, {.exif = exif}),
          WriteAvif(rgb, 8, from_exif)}) {
      EXPECT_EQ(Probe(file, kMaxPixels).value().orientation, value >= 1 && value <= 8 ? value : 1);
    }
  }
}

TEST(ReadMetadata, FindsTheExifOfEachFormat) {
  const Picture rgb = Ramps({8, 8, kRgb});
  const std::string exif = Exif(1, true);
  const auto set_exif = [&](avifImage& image) {
    ASSERT_EQ(avifImageSetMetadataExif(&image, reinterpret_cast<const uint8_t*>(exif.data()),
                                       exif.size()),
              AVIF_RESULT_OK);
  };
  for (const std::string& file :
       {WithSegments(WriteJpeg(rgb), JpegSegment(0xE1, "Exif\0\0"s + exif)),
        WritePng(rgb, {.before = PngChunk("eXIf", exif)}), WriteWebp(rgb, {.exif = exif}),
        WriteAvif(rgb, 8, set_exif)}) {
    EXPECT_TRUE(ReadMetadata(file, Probe(file, kMaxPixels).value().format).exif.ends_with(exif));
  }
}

TEST(Jpeg, PictureEndsAtItsOwnEndMarker) {
  const std::string jpeg = WriteJpeg(Noise({40, 40, kRgb}));
  const std::string with_thumbnail = WithSegments(jpeg, JpegSegment(0xE1, "Exif\0\0"s + jpeg));
  EXPECT_TRUE(Near(Read(with_thumbnail + jpeg).value(), Read(jpeg).value(), 0));
  const std::string cut = with_thumbnail.substr(0, with_thumbnail.size() - 100);
  EXPECT_TRUE(Refuses(Read(cut).status(), "JPEG file is cut"));
  EXPECT_TRUE(Refuses(Read(cut + jpeg).status(), "JPEG"));
}

TEST(Jpeg, AWholeScanNeedsNoEndMarkerButZerosDoNotMendACutOne) {
  for (const char* name : {"JPEG-sampling2x2", "JPEG-restarts", "JPEG-progressive", "JPEG-cmyk"}) {
    const std::string jpeg = File(name);
    EXPECT_TRUE(Near(Read(jpeg.substr(0, jpeg.size() - 2)).value(), Read(jpeg).value(), 0)) << name;
    const std::string padded = jpeg.substr(0, jpeg.size() - 12) + std::string(4096, '\0');
    EXPECT_TRUE(Refuses(Read(padded).status(), "JPEG")) << name;
  }
}

TEST(Jpeg, AnEndMarkerDoesNotMendACutScan) {
  for (const char* name : {"JPEG-sampling2x2", "JPEG-restarts", "JPEG-three-scans", "JPEG-cmyk"}) {
    const std::string jpeg = File(name);
    for (size_t size = jpeg.find("\xFF\xDA"); size < jpeg.size() - 3; ++size) {
      ASSERT_TRUE(Refuses(Read(jpeg.substr(0, size) + "\xFF\xD9").status(), "JPEG"))
          << name << " cut to " << size;
    }
  }
}

TEST(Jpeg, ScansAreCapped) {
  const std::string jpeg = File("JPEG-progressive");  // Of ten scans.
  const size_t last = jpeg.rfind("\xFF\xDA");
  const std::string scan = jpeg.substr(last, jpeg.size() - 2 - last);
  std::string file = jpeg;
  for (int scans = 10; scans < codec::kMaxJpegScans; ++scans) file.insert(last, scan);
  EXPECT_FALSE(Refuses(Read(file).status(), "limit"));
  EXPECT_TRUE(Refuses(Read(file.insert(last, scan)).status(), "limit"));
}

TEST(Jpeg, TheHeaderSaysWhyTheGpuCannotDecodeIt) {
  const std::string jpeg = File("JPEG-sampling2x2");
  const std::pair<std::string, std::string_view> cases[] = {
      {File("JPEG-progressive"), "progressive"},
      {File("JPEG-cmyk"), "color"},
      {File("JPEG-three-scans"), "scans"},
      {Patched(jpeg, "\xFF\xC0", 1, "\xC9"), "arithmetic"},
      {Patched(jpeg, "\xFF\xC0", 11, "\x41"), "sampling"},
      {Patched(jpeg, "\xFF\xC0", 12, "\x03"), "tables"},        // a missing quantisation table
      {Patched(jpeg, "\xFF\xDB", 9, "\0"s), "tables"},          // a divisor of 0
      {Patched(jpeg, "\xFF\xC4", 5, "\x03\0\x03"s), "tables"},  // three codes of one bit
      {Patched(jpeg, "\xFF\xC4", 21, "\x10"), "tables"},        // a DC size of 16
  };
  for (const auto& [file, reason] : cases) {
    const FileInfo info = Probe(file, kMaxPixels).value();
    EXPECT_EQ(codec::JpegDetailsOf(info).unusual, reason);
    EXPECT_FALSE(codec::JpegDetailsOf(info).scan) << reason;
  }
}

TEST(Jpeg, MotionJpegMayLeaveTheStandardTablesOut) {
  const std::string jpeg = File("JPEG-sampling2x2");
  const std::string bare =
      jpeg.substr(0, jpeg.find("\xFF\xC4")) + jpeg.substr(jpeg.find("\xFF\xDA"));
  EXPECT_TRUE(codec::JpegDetailsOf(Probe(bare, kMaxPixels).value()).scan);
  EXPECT_TRUE(Near(Read(bare).value(), Read(jpeg).value(), 0));
}

TEST(Png, AProfileIsNotInflatedPastTheCap) {
  const auto carried_bytes = [](int64_t size_bytes) {
    std::string profile = RgbProfile().replace(0, 4, Big(4, {size_bytes}));
    profile.resize(size_bytes);
    const std::string png = WritePng(Ramps({4, 4, kRgb}), {.before = PngProfileChunk(profile)});
    return std::ssize(Probe(png, kMaxPixels).value().icc_profile);
  };
  EXPECT_EQ(carried_bytes(codec::kMaxIccProfileBytes), codec::kMaxIccProfileBytes);
  EXPECT_EQ(carried_bytes(codec::kMaxIccProfileBytes + 1), 0);
}

TEST(Png, ALargeAncillaryChunkIsSkipped) {
  const Picture rgb = Ramps({4, 4, kRgb});
  const std::string png = WritePng(rgb, {.before = PngChunk("iTXt", std::string(9 * kMiB, 'x'))});
  EXPECT_TRUE(Near(Read(png).value(), rgb, 0));
}

TEST(Png, AStreamFarLongerThanItsRowsIsRefused) {
  const std::vector<uint8_t> noise = Noise({1000, 400}).Bytes();
  const std::string png = WritePng(Ramps({4, 4}), {.surplus = {noise.begin(), noise.end()}});
  EXPECT_TRUE(Refuses(Read(png).status(), "PNG"));
}

TEST(Decode, RefusesWholeContainersWithTooFewPixels) {
  Picture tall = Ramps({8, 40});
  const std::string tall_header = WritePng(tall).substr(0, 33);
  EXPECT_TRUE(Refuses(Read(tall_header + WritePng(Ramps({8, 20})).substr(33)).status(), "PNG"));
  tall.samples.resize(tall.samples.size() / 2);
  // Browsers play such a GIF.
  EXPECT_EQ(Read(WriteGif(tall)).status(), absl::OkStatus());
  // An end marker, early in the first strip's scan.
  EXPECT_TRUE(
      Refuses(Read(Patched(File("TIFF-jpeg"), "\xFF\xDA", 16, "\xFF\xD9")).status(), "TIFF"));
}

TEST(Webp, AFileOfManyStepsDecodesExactly) {
  const Picture noise = Noise({500, 400, kRgba});
  EXPECT_TRUE(Near(Read(WriteWebp(noise)).value(), noise, 0));
}

}  // namespace
}  // namespace gridfill
