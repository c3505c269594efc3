#include <algorithm>
#include <memory>

#include "opencv2/imgproc.hpp"
#include "server/backend/cpu/bands.h"
#include "server/base/bytes.h"

namespace gridfill {
namespace {

constexpr int64_t kTermsPerNs = 16;
constexpr int kBlasRows = 100;

// Packed F32. It lives as long as a band that uses it.
struct HostMatrix {
  HostMatrix(int rows, int cols)
      : buffer(int64_t{4} * rows * cols), mat(rows, cols, CV_32F, buffer.data()) {}

  HostBuffer buffer;
  cv::Mat mat;
};
using Matrix = std::shared_ptr<HostMatrix>;

cv::Range Rows(Rect band) { return {band.y, band.y + band.height}; }

// Copies stored rows of an operand into F32, transposed if it is to be.
void Load(const Operand& operand, Rect band, cv::Mat& out) {
  const int64_t row_bytes = int64_t{operand.cols} * ElementBytes(operand.type);
  cv::Mat stored(band.height, operand.cols, operand.type == ElementType::kF32 ? CV_32F : CV_16F);
  GatherRows(operand.data, band.y * row_bytes, row_bytes, row_bytes, band.height, stored.data,
             row_bytes);
  cv::Mat wide;
  if (operand.type == ElementType::kBf16) {
    wide.create(stored.size(), CV_32F);
    std::transform(stored.ptr<uint16_t>(), stored.ptr<uint16_t>() + stored.total(),
                   wide.ptr<uint32_t>(), [](uint32_t bits) { return bits << 16; });
  } else if (operand.type == ElementType::kF16) {
    stored.convertTo(wide, CV_32F);
  } else {
    wide = stored;
  }
  operand.transpose ? cv::transpose(wide, out.colRange(Rows(band)))
                    : wide.copyTo(out.rowRange(Rows(band)));
}

Matrix AddOperand(Bands& bands, const Operand& operand) {
  auto matrix = std::make_shared<HostMatrix>(operand.used_rows(), operand.used_cols());
  AddRowBands(bands, {.height = operand.rows}, int64_t{4} * operand.cols,
              [&operand, matrix](Rect band) { Load(operand, band, matrix->mat); });
  return matrix;
}

// OpenCV hands a product to its BLAS only if the first matrix is stored in 100 rows or more. So a
// short one is given transposed.
void Gemm(const cv::Mat& a, const cv::Mat& b, cv::Mat& c) {
  if (a.rows >= kBlasRows) return cv::gemm(a, b, 1, cv::noArray(), 0, c);
  cv::gemm(cv::Mat(a.t()), b, 1, cv::noArray(), 0, c, cv::GEMM_1_T);
}

void Multiply(const cv::Mat& a, const cv::Mat& b, cv::Mat c) {
  if (a.cols <= kChunkTerms) return Gemm(a, b, c);
  cv::Mat total = cv::Mat::zeros(c.size(), CV_64F);
  cv::Mat partial;
  for (int first = 0; first < a.cols; first += kChunkTerms) {
    const cv::Range terms(first, std::min(first + kChunkTerms, a.cols));
    Gemm(a.colRange(terms), b.rowRange(terms), partial);
    cv::accumulate(partial, total);
  }
  total.convertTo(c, CV_32F);
}

}  // namespace

Bands MatMulBands(MatMulWork& work) {
  Bands bands;
  const Matrix a = AddOperand(bands, work.a);
  const Matrix b = AddOperand(bands, work.b);
  const auto c = std::make_shared<HostMatrix>(work.m(), work.n());
  if (work.elementwise) {
    AddRowBands(bands, {.height = work.m()}, work.n(), [=](Rect band) {
      cv::multiply(a->mat.rowRange(Rows(band)), b->mat.rowRange(Rows(band)),
                   c->mat.rowRange(Rows(band)));
    });
  } else {
    // The bands follow from the shapes alone, so the bits do too.
    AddRowBands(
        bands, {.height = work.m()}, 10 + int64_t{work.n()} * work.k() / kTermsPerNs,
        [=](Rect band) {
          Multiply(a->mat.rowRange(Rows(band)), b->mat, c->mat.rowRange(Rows(band)));
        },
        128);
  }
  AddBand(bands, 0, [&work, c] { work.result = std::move(c->buffer).ToCord(); });
  return bands;
}

}  // namespace gridfill
