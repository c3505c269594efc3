// What each host codec is charged, against the memory and the CPU time that it really takes.
#include <gtest/gtest.h>
#include <malloc.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <ctime>
#include <vector>

#include "server/codec/codec.h"
#include "server/formats/webp/encode.h"
#include "tests/codec/expect.h"
#include "tests/codec/samples.h"

namespace {

std::atomic<int64_t> held_bytes = 0;
std::atomic<int64_t> peak_bytes = 0;

void* Counted(void* block) {
  peak_bytes =
      std::max<int64_t>(peak_bytes, held_bytes += static_cast<int64_t>(malloc_usable_size(block)));
  return block;
}

void Forget(void* block) { held_bytes -= static_cast<int64_t>(malloc_usable_size(block)); }

}  // namespace

// The libraries are shared objects, so they call these in place of glibc's.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {
void* __libc_malloc(size_t);
void* __libc_calloc(size_t, size_t);
void* __libc_realloc(void*, size_t);
void* __libc_memalign(size_t, size_t);
void __libc_free(void*);

void* malloc(size_t size) noexcept { return Counted(__libc_malloc(size)); }
void* calloc(size_t count, size_t size) noexcept { return Counted(__libc_calloc(count, size)); }
void* realloc(void* block, size_t size) noexcept {
  Forget(block);
  return Counted(__libc_realloc(block, size));
}
void* memalign(size_t alignment, size_t size) noexcept {
  return Counted(__libc_memalign(alignment, size));
}
void* aligned_alloc(size_t alignment, size_t size) noexcept { return memalign(alignment, size); }
int posix_memalign(void** block, size_t alignment, size_t size) noexcept {
  return (*block = memalign(alignment, size)) == nullptr ? ENOMEM : 0;
}
void free(void* block) noexcept {
  Forget(block);
  __libc_free(block);
}
}
// NOLINTEND(bugprone-reserved-identifier)

namespace gridfill {
namespace {

template <typename Work>
Needs Measure(Work work) {
  const int64_t before_bytes = peak_bytes = held_bytes.load();
  const std::clock_t start = std::clock();
  work();
  return {.host_bytes = peak_bytes - before_bytes,
          .cost_ns = (std::clock() - start) * (1'000'000'000 / CLOCKS_PER_SEC)};
}

// The estimates are for photos on a server's core. Noise takes longer, and so may this machine.
void ExpectCovers(const Needs& charge, const Needs& taken) {
  constexpr int kSlower = 20;
  EXPECT_LE(taken.host_bytes, charge.host_bytes);
  EXPECT_LE(taken.cost_ns, kSlower * charge.cost_ns + 50'000'000);
}

class Charges : public testing::TestWithParam<FileFormat> {
 protected:
  // Noise compresses worst, so it takes the most of both.
  static void Check(ImageLayout layout, EncodeOptions options, int frames) {
    SCOPED_TRACE(testing::Message()
                 << layout.channels() << " channels, quality " << options.quality << ", small "
                 << options.small << ", lossless " << options.lossless << ", frames " << frames);
    const std::vector<uint8_t> pixels = Noise(layout).Bytes();
    layout.height /= frames;
    if (frames > 1) options.animation.durations_ms.assign(frames, 40);
    absl::Cord file;
    ExpectCovers(EncodeNeeds(layout, options),
                 Measure([&] { file = Encode(layout, pixels.data(), options, Never).value(); }));
    const std::string_view bytes = file.Flatten();
    const FileInfo info = Probe(bytes, INT64_MAX).value();
    std::vector<uint8_t> decoded(info.layout.size_bytes() * frames);
    ExpectCovers({.host_bytes = info.decode_scratch_bytes, .cost_ns = DecodeCostNs(info)},
                 Measure([&] { EXPECT_TRUE(Decode(bytes, info, decoded.data(), Never).ok()); }));
  }
};

TEST_P(Charges, CoverNoise) {
  const FileFormat format = GetParam();
  for (const PixelFormat pixels : {PixelFormat::kRgb, PixelFormat::kRgba}) {
    // The slowest settings get a smaller picture.
    const ImageLayout large = {1100, 900, pixels}, small = {400, 300, pixels};
    for (const int quality : {80, 100})
      Check(format == FileFormat::kAvif ? small : large, {format, quality}, 1);
    if (format == FileFormat::kAvif) Check(large, {format}, 1);
    Check(small, {.format = format, .small = true}, 1);
    if (format != FileFormat::kJpeg) Check(small, {format}, 4);
    if (format != FileFormat::kWebp) continue;
    Check(small, {.format = format, .palette_file = PaletteFile{0.1}}, 4);
    for (const bool harder : {false, true})
      Check(large, {.format = format, .lossless = true, .small = harder}, 1);
  }
}

INSTANTIATE_TEST_SUITE_P(, Charges,
                         testing::Values(FileFormat::kJpeg, FileFormat::kPng, FileFormat::kWebp,
                                         FileFormat::kGif, FileFormat::kAvif),
                         [](const auto& test) { return std::string(Name(test.param)); });

// The GPU's WebP encoder leaves this to the host.
TEST(WebpAlpha, IsEncodedWithinItsCharge) {
  const ImageLayout layout = {1100, 900};
  for (const Picture& picture : {Noise(layout), Ramps(layout)}) {
    const std::vector<uint8_t> alpha = picture.Bytes();
    ExpectCovers(codec::WebpAlphaNeeds(layout.size(), 1), Measure([&] {
                   EXPECT_TRUE(codec::EncodeWebpAlpha(layout.size(), alpha.data(), Never).ok());
                 }));
  }
}

TEST(EverySample, IsDecodedWithinItsCharge) {
  for (const Sample& sample : Samples()) {
    SCOPED_TRACE(sample.name);
    const FileInfo info = Probe(sample.file, kMaxPixels).value();
    std::vector<uint8_t> pixels(info.layout.size_bytes());
    const auto decode = [&] { EXPECT_TRUE(Decode(sample.file, info, pixels.data(), Never).ok()); };
    decode();  // a library may build its tables on first use
    ExpectCovers({.host_bytes = info.decode_scratch_bytes, .cost_ns = DecodeCostNs(info)},
                 Measure(decode));
  }
}

}  // namespace
}  // namespace gridfill
