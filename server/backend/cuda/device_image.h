// An image that owns its GPU memory.
#pragma once

#include <memory>
#include <utility>

#include "kernels/grid/image_view.h"
#include "server/backend/blur_work.h"
#include "server/backend/cuda/program.h"

namespace gridfill {

struct DeviceImage : DevicePixels {
  static absl::StatusOr<std::unique_ptr<DeviceImage>> Allocate(const Gpu& gpu,
                                                               const ImageLayout& layout) {
    auto image = std::make_unique<DeviceImage>();
    const int64_t pitch_bytes = PitchBytes(layout.row_bytes());
    ASSIGN_OR_RETURN(image->buffer, gpu.Allocate(pitch_bytes * layout.height));
    image->view = {image->buffer.get(),
                   layout.width,
                   layout.height,
                   static_cast<int>(pitch_bytes),
                   static_cast<int16_t>(layout.channels()),
                   static_cast<int16_t>(layout.sample_bytes)};
    return image;
  }

  // `picture` is on the device.
  static const DeviceImage& Of(const Picture& picture) {
    return static_cast<const DeviceImage&>(*picture.on_device);
  }

  DeviceBuffer buffer;
  ImageView view;
};

inline DeviceRows RowsOf(const ImageView& view) {
  return {view.data, view.pitch_bytes, view.row_bytes(), view.height};
}

}  // namespace gridfill
