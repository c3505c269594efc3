#include "server/codec/imdecode.h"

#include <cstring>
#include <limits>
#include <mutex>
#include <new>
#include <opencv2/core.hpp>
#include <opencv2/core/utils/logger.hpp>
#include <opencv2/imgcodecs.hpp>

#include "server/base/status.h"
#include "server/codec/byte_order.h"
#include "server/codec/formats.h"
#include "server/codec/rows.h"

namespace gridfill::codec {

absl::Status DecodeWithOpenCv(std::string_view file, const FileInfo& info, uint8_t* pixels) {
  static std::once_flag silenced;
  std::call_once(silenced, cv::utils::logging::setLogLevel, cv::utils::logging::LOG_LEVEL_SILENT);
  if (file.size() > std::numeric_limits<int>::max()) {
    return Invalid("the ", Name(info.format), " file is past the limit of 2 GiB");
  }

  const ImageLayout& layout = info.layout;
  const int mode = layout.has_alpha()      ? cv::IMREAD_UNCHANGED
                   : layout.channels() > 1 ? cv::IMREAD_COLOR
                                           : cv::IMREAD_GRAYSCALE;
  // OpenCV decodes in place if the type suits it, and may skip pixels that the file leaves out.
  std::memset(pixels, 0, layout.size_bytes());
  cv::Mat target(layout.height, layout.width, CV_8UC(layout.channels()), pixels);
  cv::Mat decoded;
  try {
    decoded = cv::imdecode({Unsigned(file), static_cast<int>(file.size())}, mode, &target);
  } catch (const cv::Exception& error) {
    if (error.code == cv::Error::StsNoMem) throw std::bad_alloc();
  }
  if (decoded.empty()) return Damaged(info.format, "its pixel data is cut short or not valid");
  if (decoded.cols != layout.width || decoded.rows != layout.height || decoded.depth() != CV_8U ||
      (decoded.channels() < 3) != (layout.channels() < 3) || decoded.channels() == 2) {
    return LayoutMismatch(info.format);
  }
  ImageLayout found = layout;
  if (decoded.channels() >= 3) {
    found.format = decoded.channels() == 4 ? PixelFormat::kBgra : PixelFormat::kBgr;
  }
  for (int y = 0; y < layout.height; ++y) {
    ConvertRow(found, decoded.ptr(y), layout.format, pixels + y * layout.row_bytes());
  }
  return absl::OkStatus();
}

}  // namespace gridfill::codec
