// JPEGs for the scan check, whole and damaged.
#pragma once

#include <random>
#include <string>
#include <vector>

#include "opencv2/imgcodecs.hpp"
#include "opencv2/imgproc.hpp"
#include "server/codec/codec.h"

namespace gridfill {

struct ScanCase {
  std::string file;
  JpegScan scan;
};

// Of any plain kind: noisy, smooth or flat, with or without restarts and tables of its own.
inline ScanCase WholeScan(std::mt19937& random) {
  const auto pick = [&](std::initializer_list<int> choices) {
    return choices.begin()[random() % choices.size()];
  };
  const cv::Size size(16 + static_cast<int>(random() % 500), 16 + static_cast<int>(random() % 400));
  cv::Mat image(size / pick({1, 4, 16}), pick({CV_8UC1, CV_8UC3, CV_8UC3}));
  cv::RNG(random()).fill(image, cv::RNG::UNIFORM, 0, pick({1, 256, 256, 256}));
  cv::resize(image, image, size);
  std::vector<uchar> bytes;
  cv::imencode(
      ".jpg", image, bytes,
      {cv::IMWRITE_JPEG_QUALITY, pick({10, 75, 90, 100}), cv::IMWRITE_JPEG_OPTIMIZE, pick({0, 1}),
       cv::IMWRITE_JPEG_RST_INTERVAL, pick({0, 0, 1, 7, 100}), cv::IMWRITE_JPEG_SAMPLING_FACTOR,
       pick({cv::IMWRITE_JPEG_SAMPLING_FACTOR_420, cv::IMWRITE_JPEG_SAMPLING_FACTOR_422,
             cv::IMWRITE_JPEG_SAMPLING_FACTOR_440, cv::IMWRITE_JPEG_SAMPLING_FACTOR_444})});
  std::string file(bytes.begin(), bytes.end());
  const JpegScan scan = Probe(file, 1 << 30).value().plain_jpeg.value();
  return {std::move(file), scan};
}

// Drops the last bytes before a marker, so that an interval or the whole scan ends early.
inline ScanCase CutScan(ScanCase whole, std::mt19937& random) {
  const auto is_marker = [&](size_t at) {
    return whole.file[at] == '\xff' && whole.file[at + 1] != 0;
  };
  size_t end = whole.scan.begin + 1 + random() % (whole.scan.end - whole.scan.begin);
  while (!is_marker(end)) ++end;
  size_t begin = end - 1;
  for (size_t more = random() % 3000;
       more > 0 && std::cmp_greater(begin, whole.scan.begin) && !is_marker(begin - 2); --more) {
    --begin;
  }
  if (whole.file[begin - 1] == '\xff') --begin;  // with its stuffing
  whole.file.erase(begin, end - begin);
  whole.scan.end -= static_cast<int64_t>(end - begin);
  return whole;
}

}  // namespace gridfill
