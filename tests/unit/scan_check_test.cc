#include <algorithm>
#include <vector>

#include "gtest/gtest.h"
#include "kernels/jpeg/work.h"
#include "tests/support/scans.h"

namespace gridfill {
namespace {

// What the kernel's rounds settle on: each slice starts where the last one ended.
bool Passes(const ScanCase& one) {
  const std::optional<ScanCheck> check = ScanCheck::Prepare(one.file, one.scan);
  if (!check) return false;
  const std::string input(check->input());  // of its exact size, for ASan
  const ScanParams params = check->Params(input.data(), nullptr);
  std::vector<SliceCount> counts(kScanSlices);
  for (int i = 0; i < kScanSlices; ++i) {
    WalkSlice(params, check->codes(), i,
              {i * params.slice_bits});  // a wrong guess must be harmless
    counts[i] = WalkSlice(params, check->codes(), i, i == 0 ? ScanPlace{} : counts[i - 1].end);
  }
  return IsWhole(params, counts.data());
}

TEST(ScanCheck, PassesWholeScansAndNoCutOne) {
  std::mt19937 random(5);
  for (int i = 0; i < 300; ++i) {
    const ScanCase whole = WholeScan(random);
    EXPECT_TRUE(Passes(whole)) << i;
    EXPECT_FALSE(Passes(CutScan(whole, random))) << i;
  }
}

TEST(ScanCheck, WhatPassesAfterDamageIsWholeToLibjpegToo) {
  std::mt19937 random(6);
  int passed = 0;
  for (int i = 0; i < 400; ++i) {
    ScanCase damaged = WholeScan(random);
    damaged.file[damaged.scan.begin + random() % (damaged.scan.end - damaged.scan.begin)] ^=
        static_cast<char>(1 << random() % 8);
    const absl::StatusOr<FileInfo> info = Probe(damaged.file, 1 << 30);
    if (!info.ok() || !info->plain_jpeg || !Passes({damaged.file, *info->plain_jpeg})) continue;
    ++passed;
    std::vector<uint8_t> pixels(info->layout.size_bytes());
    EXPECT_TRUE(Decode(damaged.file, *info, pixels.data(), [] { return false; }).ok()) << i;
  }
  EXPECT_GT(passed, 20);
  EXPECT_LT(passed, 380);
}

TEST(ScanCheck, BlocksInTheWrongIntervalDoNotMakeUpForMissingOnes) {
  std::vector<uchar> bytes;
  cv::imencode(".jpg", cv::Mat(8, 40, CV_8U, 128), bytes, {cv::IMWRITE_JPEG_RST_INTERVAL, 3});
  ScanCase one = {{bytes.begin(), bytes.end()}};
  one.scan = Probe(one.file, 1 << 30).value().plain_jpeg.value();
  ASSERT_TRUE(Passes(one));
  const size_t marker = one.file.find("\xff\xd0", one.scan.begin);
  const std::string three_blocks = one.file.substr(one.scan.begin, marker - one.scan.begin);
  const std::string two_blocks = one.file.substr(marker + 2, one.scan.end - marker - 2);
  one.file.replace(one.scan.begin, one.scan.end - one.scan.begin,
                   two_blocks + "\xff\xd0" + three_blocks);
  EXPECT_FALSE(Passes(one));
}

TEST(ScanCheck, AScanLongerThanItsBlocksCouldBeIsNotWalked) {
  std::mt19937 random(3);
  ScanCase one = WholeScan(random);
  ASSERT_TRUE(ScanCheck::Prepare(one.file, one.scan));
  const int64_t extra_bytes =
      int64_t{512} * one.scan.units * (one.scan.luma_blocks + one.scan.chroma_blocks);
  one.file.insert(one.scan.end, extra_bytes, 'x');
  one.scan.end += extra_bytes;
  EXPECT_FALSE(ScanCheck::Prepare(one.file, one.scan));
}

}  // namespace
}  // namespace gridfill
