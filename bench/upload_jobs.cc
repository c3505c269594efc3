#include "bench/upload_jobs.h"

#include <filesystem>
#include <fstream>
#include <iterator>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>
#include <set>

#include "bench/everyday_jobs.h"
#include "bench/photo.h"
#include "server/base/status.h"
#include "server/codec/codec.h"

namespace gridfill {
namespace {

using Files = std::vector<std::string>;

Files Camera(const cv::Mat& photo) {
  Files files;
  for (const cv::Size size : {cv::Size(640, 480),
                              {1024, 683},
                              {1280, 960},
                              {1600, 1200},
                              {2048, 1365},
                              {2268, 1512},
                              {2592, 1944},
                              {3008, 2000},
                              {3264, 2448},
                              {3648, 2432}})
    files.push_back(Encoded(Resized(photo, size), ".jpg", {cv::IMWRITE_JPEG_QUALITY, 94}));
  return files;
}

Files Crops(const cv::Mat& photo, cv::Size size, const char* extension,
            const std::vector<int>& options) {
  const cv::Mat whole = Resized(photo, {1500, 1000});
  Files files;
  files.reserve(16);
  for (int i = 0; i < 16; ++i)
    files.push_back(Encoded(whole({{i % 4 * 320, i / 4 * 160}, size}), extension, options));
  return files;
}

Files Dataset(const cv::Mat& photo) {
  return Crops(photo, {450, 400}, ".jpg", {cv::IMWRITE_JPEG_QUALITY, 92});
}
Files PngPhotos(const cv::Mat& photo) {
  return Crops(photo, {512, 512}, ".png", {cv::IMWRITE_PNG_COMPRESSION, 6});
}
Files Screenshots(const cv::Mat& photo) { return {ScreenshotPng(photo)}; }
Files Webps(const cv::Mat& photo) {
  return {Encoded(Resized(photo, {1920, 1080}), ".webp", {cv::IMWRITE_WEBP_QUALITY, 90})};
}

Files Logos(const cv::Mat& /*photo*/) {
  Files files;
  for (const int side : {600, 900, 1200, 1400}) {
    cv::Mat logo(side, side * 3 / 2, CV_8UC4, cv::Scalar::all(0));
    cv::circle(logo, {side / 2, side / 2}, side * 2 / 5, {40, 90, 230, 255}, cv::FILLED,
               cv::LINE_AA);
    cv::putText(logo, "gridfill", {side / 4, side * 3 / 5}, cv::FONT_HERSHEY_DUPLEX, side / 110.0,
                {120, 50, 20, 255}, side / 50, cv::LINE_AA);
    files.push_back(Encoded(logo, ".png", {cv::IMWRITE_PNG_COMPRESSION, 6}));
  }
  return files;
}

// A camera that pans, and a ball that crosses a still scene.
Files Gifs(const cv::Mat& photo) {
  constexpr int kFrames = 35;
  const ImageLayout layout = {300, 240, PixelFormat::kBgr};
  const cv::Mat scene = Resized(photo, {480, 320});
  Files files;
  for (const int pan : {3, 0}) {
    cv::Mat frames;
    for (int i = 0; i < kFrames; ++i) {
      cv::Mat frame = scene({pan * i, 40, layout.width, layout.height}).clone();
      cv::circle(frame, {8 * i, 120}, 30, {30, 200, 250}, cv::FILLED);
      frames.push_back(frame);
    }
    const EncodeOptions options = {.format = FileFormat::kGif,
                                   .animation = {std::vector(kFrames, 40)}};
    files.emplace_back(Encode(layout, frames.data, options, Never).value());
  }
  return files;
}

}  // namespace

absl::StatusOr<UploadWork> UploadJob::Make(const std::string& folder, const cv::Mat& photo) const {
  UploadWork made = work;
  const std::filesystem::path own = std::filesystem::path(folder) / kind;
  ASSIGN_OR_RETURN(made.files,
                   !folder.empty() && is_directory(own) ? ReadFolder(own) : make_files(photo));
  return made;
}

std::span<const UploadJob> UploadJobs() {
  static const auto* const jobs = new std::vector<UploadJob>{
      {"upload_camera_thumb_jpeg", "camera", Camera, {{}, {400}, ".jpg", 80, true}},
      {"upload_camera_webp", "camera", Camera, {{}, {1600}, ".webp", 80}},
      {"upload_camera_srcset_webp", "camera", Camera, {{}, {320, 640, 1080, 1920}, ".webp", 75}},
      {"upload_camera_avif", "camera", Camera, {{}, {800}, ".avif", 50}},
      {"upload_dataset_jpeg", "dataset", Dataset, {{}, {256}, ".jpg", 95, true}},
      {"upload_small_webp", "dataset", Dataset, {{}, {320}, ".webp", 75}},
      {"upload_png_photo_jpeg", "png", PngPhotos, {{}, {400}, ".jpg", 80}},
      {"upload_screenshot_webp", "screenshot", Screenshots, {{}, {1280}, ".webp", 80}},
      {"upload_logo_webp", "logo", Logos, {{}, {400}, ".webp", 80}},
      {"upload_webp_thumb_jpeg", "webp", Webps, {{}, {400}, ".jpg", 80}},
      {"upload_gif_webp", "gif", Gifs, {{}, {200}, ".webp", 75}}};
  return *jobs;
}

absl::StatusOr<Files> ReadFolder(const std::string& folder) {
  const std::set<std::filesystem::path> paths(std::filesystem::directory_iterator(folder), {});
  Files files;
  for (const std::filesystem::path& path : paths) {
    if (!is_regular_file(path) || path.filename().string().starts_with('.')) continue;
    std::ifstream stream(path, std::ios::binary);
    const std::string& file = files.emplace_back(std::istreambuf_iterator<char>(stream),
                                                 std::istreambuf_iterator<char>());
    RETURN_IF_ERROR(Prefixed(path.string() + ": ", Probe(file, INT64_MAX).status()));
  }
  if (files.empty()) return Invalid(folder, " has no pictures");
  return files;
}

}  // namespace gridfill
