#include "kernels/matmul/work.h"

#include <algorithm>

namespace gridfill {
namespace {

constexpr int64_t kBytesPerNs = 2000;

int64_t SizeBytes(const MatrixView& matrix) { return int64_t{matrix.rows} * matrix.pitch_bytes; }

void AddProductBands(const ProductVariant& variant, const ProductParams& p,
                     std::vector<WorkItem>& items) {
  const int64_t terms_per_ns = variant.family == ProductFamily::kFp32 ? 20'000 : 60'000;
  const int64_t row_terms = int64_t{RoundUp(p.c.cols, variant.tile.width)} * RoundUp(p.a.cols, 16);
  const int64_t band_rows =
      RoundUp<int64_t>(CeilDiv(kBandCostNs * terms_per_ns, row_terms), variant.tile.height);
  for (int64_t first = 0; first < p.c.rows; first += band_rows) {
    const int row = static_cast<int>(first);
    const int rows = static_cast<int>(std::min(band_rows, p.c.rows - first));
    const ProductParams band = {p.a.Part(row, 0, rows, p.a.cols), p.b,
                                p.c.Part(row, 0, rows, p.c.cols)};
    WorkItem& item = items.emplace_back(variant, Extent{p.c.cols, rows}, band);
    item.depth = p.a.cols;
    item.cost_ns = RoundUp(rows, variant.tile.height) * row_terms / terms_per_ns;
  }
}

}  // namespace

std::span<const ProductVariant> ProductVariants() {
  static const auto* const variants = [] {
    auto* list = new std::vector<ProductVariant>;
    AddFp32Variants(*list);
    AddTensorProductVariants(*list);
    AddElementwiseVariants(*list);
    return list;
  }();
  return *variants;
}

Rounds ProductWork(const ProductVariant& variant, const ProductParams& product, uint8_t* scratch) {
  const auto& [a, b, c] = product;
  Rounds rounds(1);
  if (variant.family == ProductFamily::kElementwise) {
    const Extent vectors = {static_cast<int>(SizeBytes(c) / 16), 1};
    rounds[0].emplace_back(variant, vectors, product).cost_ns = 3 * SizeBytes(c) / kBytesPerNs;
  } else if (a.cols <= kChunkTerms) {
    AddProductBands(variant, product, rounds[0]);
  } else {
    const int chunks = CeilDiv(a.cols, kChunkTerms);
    MatrixView partial = c;
    for (int chunk = 0; chunk < chunks; ++chunk) {
      const int first = chunk * kChunkTerms;
      const int terms = std::min(kChunkTerms, a.cols - first);
      partial.data = scratch + chunk * SizeBytes(c);
      AddProductBands(variant,
                      {a.Part(0, first, a.rows, terms), b.Part(first, 0, terms, b.cols), partial},
                      rounds[0]);
    }
    rounds.emplace_back()
        .emplace_back(SumChunksVariant(), Extent{c.cols, c.rows},
                      SumChunksParams{scratch, c, chunks})
        .cost_ns = chunks * SizeBytes(c) / kBytesPerNs;
  }
  return rounds;
}

WorkItem ArrangeWork(const ArrangeParams& params) {
  WorkItem item(ArrangeVariant(), {params.output.cols, params.output.rows}, params);
  item.cost_ns = (SizeBytes(params.input) + SizeBytes(params.output)) / kBytesPerNs;
  return item;
}

}  // namespace gridfill
