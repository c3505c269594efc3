// A blur request whose fields are each valid. What depends on the image is checked later.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "absl/strings/cord.h"
#include "server/backend/blur_work.h"
#include "server/codec/codec.h"

namespace gridfill {

struct ImageSource {
  absl::Cord bytes;
  std::optional<ImageLayout> raw;  // unset for a file
  int64_t stride_bytes = 0;
};

struct BoxSpec {
  int size_x;
  int size_y;
};

struct FillSpec {
  uint32_t red;
  uint32_t green;
  uint32_t blue;
};

// It has some area, but may reach beyond the image.
struct Region {
  int64_t x;
  int64_t y;
  int64_t width;
  int64_t height;
};

struct BlurSpec {
  ImageSource image;
  std::variant<std::monostate, Window::Gaussian, BoxSpec, Pixelate, FillSpec> effect;
  Border border = Border::kReflect101;
  bool independent_alpha = false;
  std::optional<std::vector<Region>> regions;
  std::optional<ImageSource> mask;
  bool stored_coordinates = false;
  Extent max_size = {kMaxImageSide, kMaxImageSide};
  bool raw_output = false;
  std::optional<FileFormat> output_format;  // with neither, the output follows the input
  std::optional<int> quality;
  std::string variant;
};

}  // namespace gridfill
