#include <algorithm>
#include <memory>

#include "server/backend/cpu/bands.h"
#include "server/backend/cpu/filters.h"

namespace gridfill {
namespace {

// An image lives as long as a band that uses it.
using Image = std::shared_ptr<HostImage>;

// OpenCV gets windows up to this size, in tiles of this size.
constexpr int kMaxOpenCvWindow = 129;
constexpr Extent kOpenCvTile = {2048, 512};

Rect Whole(const Image& image) { return {0, 0, image->layout.width, image->layout.height}; }

Image AddAverage(Bands& bands, const Image& input, AreaAxis x, AreaAxis y, bool weigh_by_alpha,
                 const std::vector<Rect>& rects) {
  auto output = std::make_shared<HostImage>(WithSize(input->layout, {x.outputs(), y.outputs()}));
  const int64_t pixel_cost_ns = 20 + int64_t{4} * x.CountInputs(0) * y.CountInputs(0);
  for (const Rect& rect : rects) {
    AddRowBands(bands, rect, rect.width * pixel_cost_ns,
                [=](Rect band) { Average(*input, x, y, weigh_by_alpha, band, *output); });
  }
  return output;
}

// Gathers a picture, turns it upright and resizes it.
Image AddInput(Bands& bands, const Picture& picture, Extent size, bool weigh_by_alpha) {
  const int64_t row_bytes = picture.layout.row_bytes();
  auto image = std::make_shared<HostImage>(picture.layout);
  AddRowBands(bands, Whole(image), row_bytes / 4, [=, &picture](Rect band) {
    GatherRows(picture.rows, band.y * picture.stride_bytes, picture.stride_bytes, row_bytes,
               band.height, image->Row(band.y), row_bytes);
  });

  const Orientation orientation = picture.orientation;
  const Extent upright = orientation.Upright(picture.size());
  if (orientation.exif != 1) {
    auto turned = std::make_shared<HostImage>(WithSize(picture.layout, upright));
    AddRowBands(bands, Whole(turned), 2 * turned->layout.row_bytes(),
                [=](Rect band) { Orient(*image, orientation, band, *turned); });
    image = turned;
  }
  if (upright == size) return image;
  return AddAverage(bands, image, AreaAxis::Resize(upright.width, size.width),
                    AreaAxis::Resize(upright.height, size.height), weigh_by_alpha,
                    {{0, 0, size.width, size.height}});
}

Image AddWindow(Bands& bands, const BlurWork& work, const Window& window, const Image& input,
                const Image& mask) {
  auto output = std::make_shared<HostImage>(input->layout);
  const bool by_alpha = work.weigh_by_alpha;
  const bool weighted = by_alpha || mask != nullptr;
  const int64_t taps =
      window.gaussian ? window.filter.x.weights.size() + window.filter.y.weights.size() : 4;
  const int pixel_bytes = input->layout.pixel_bytes();
  const bool for_opencv =
      window.gaussian && !weighted &&
      std::max(window.gaussian->x.size, window.gaussian->y.size) <= kMaxOpenCvWindow;
  for (const Rect& rect : work.EffectRects()) {
    if (!for_opencv) {
      const int columns = window.filter.ColumnsUnder(rect, input->layout.width).width;
      const int64_t row_cost_ns = (taps + 16) * pixel_bytes * columns / (weighted ? 1 : 4);
      // A box's band starts with a whole window's sum, which must not outweigh the rest.
      const int min_rows = window.gaussian ? 1 : window.filter.y.radius() / 8 + 1;
      AddRowBands(
          bands, rect, row_cost_ns,
          [=, &window](Rect band) {
            SumWindows(*input, window, by_alpha, mask.get(), band, *output);
          },
          min_rows);
      continue;
    }
    const Extent extent = {rect.width, rect.height};
    for (int i = 0; i < CountTiles(extent, kOpenCvTile); ++i) {
      Rect tile = TileRect(extent, kOpenCvTile, i);
      tile.x += rect.x;
      tile.y += rect.y;
      AddBand(bands, taps * pixel_bytes * tile.width * tile.height / 16,
              [=, &window] { OpenCvGaussian(*input, window, tile, *output); });
    }
  }
  return output;
}

// Returns the result.
Image AddEffect(Bands& bands, const BlurWork& work, const Image& image) {
  const Image mask = work.mask ? AddInput(bands, *work.mask, work.size, false) : nullptr;
  Image filtered;
  int cell = 1;
  if (const auto* window = std::get_if<Window>(&work.effect)) {
    filtered = AddWindow(bands, work, *window, image, mask);
  } else if (const auto* pixelate = std::get_if<Pixelate>(&work.effect)) {
    cell = pixelate->cell;
    filtered = AddAverage(bands, image, AreaAxis::Cells(work.size.width, cell),
                          AreaAxis::Cells(work.size.height, cell), work.weigh_by_alpha,
                          CellHull(work.EffectRects(), work.size, cell));
  } else {
    cell = kMaxImageSide;
    filtered = std::make_shared<HostImage>(WithSize(image->layout, {1, 1}));
    const auto [c0, c1, c2, c3] = std::get<Fill>(work.effect).samples;
    filtered->AsMat() = cv::Scalar(c0, c1, c2, c3);
  }
  if (!work.composes()) return filtered;

  const uint32_t* coverage = work.coverage ? work.coverage->bits.data() : nullptr;
  for (const Rect& rect : work.EffectRects()) {
    AddRowBands(bands, rect, 10 * rect.width,
                [=](Rect band) { Compose(*filtered, cell, mask.get(), coverage, band, *image); });
  }
  return image;
}

}  // namespace

Bands BlurBands(BlurWork& work) {
  Bands bands;
  Image image = AddInput(bands, work.image, work.size, work.weigh_by_alpha);
  if (!std::holds_alternative<std::monostate>(work.effect)) image = AddEffect(bands, work, image);
  AddBand(bands, 0, [&work, image] {
    work.image = PackedPicture(image->layout, std::move(image->pixels).ToCord());
  });
  return bands;
}

}  // namespace gridfill
