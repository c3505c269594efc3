#include <algorithm>

#include "opencv2/imgproc.hpp"
#include "server/ops/blur/on_cpu.h"
#include "server/ops/mat.h"
#include "server/ops/surroundings.h"

namespace gridfill {
void OpenCvGaussian(const ImageView& input, const Window& window, Rect rect,
                    const ImageView& output) {
  const auto [x, y] = *window.gaussian;
  const cv::Mat padded = CopyWithMargin({input, window.filter.border, window.filter.opaque_border},
                                        rect, {x.size / 2, y.size / 2});
  cv::Mat blurred;
  cv::GaussianBlur(padded, blurred, {x.size, y.size}, x.sigma, y.sigma, cv::BORDER_REPLICATE,
                   cv::ALGO_HINT_ACCURATE);
  blurred({x.size / 2, y.size / 2, rect.width, rect.height}).copyTo(AsMat(output, rect));
}

}  // namespace gridfill
