#include "kernels/blur/tile_work.h"

#include <utility>

#include "kernels/blur/params.h"
#include "kernels/blur/tensor_taps.h"

namespace gridfill {
namespace {

// Of one pixel of `rect`. Each tile reads its whole halo, however little of it the rectangle fills.
double PixelNs(const BlurVariant& variant, const BlurProblem& problem, Rect rect) {
  const auto read = [](int length, int tile, int radius) {
    return 1 + 2.0 * radius / std::min(length, tile);
  };
  const double samples = read(rect.width, variant.tile.width, problem.filter.x.radius()) *
                         read(rect.height, variant.tile.height, problem.filter.y.radius()) *
                         (problem.input.channels + (problem.masked ? 1 : 0));
  return samples * (variant.family == BlurFamily::kRunning ? 0.0012 : 0.0008);
}

// A lone tap is one more than its bytes hold. Halving it changes no quotient.
Filter WithoutFullTaps(Filter filter, int tap_bytes) {
  for (Taps* taps : {&filter.x, &filter.y}) {
    if (taps->At(0) == 1U << 8 * tap_bytes) taps->weights = {taps->At(0) / 2};
  }
  return filter;
}

// A rectangle's terms are written in pieces of up to this size, each of which fits the scratch
// memory.
constexpr Extent kPiece = {2048, 1088};

// Calls `visit(piece, terms, size_bytes)`. The terms have no memory yet.
template <typename Visit>
void ForEachPiece(const BlurVariant& variant, const BlurProblem& problem, Visit visit) {
  const int channels = problem.input.channels + (problem.masked ? 1 : 0);
  for (const Rect& rect : problem.rects) {
    const Extent extent = {rect.width, rect.height};
    for (int i = 0; i < CountTiles(extent, kPiece); ++i) {
      Rect piece = TileRect(extent, kPiece, i);
      piece.x += rect.x;
      piece.y += rect.y;
      const TermPlanes terms = {
          .pitch_bytes = RoundUp(piece.width + 2 * PlanesHalo(problem.filter.x.radius()), 32),
          .rows = piece.height + 2 * problem.filter.y.radius(),
          .term_bytes = variant.family == BlurFamily::kPlanesTwoWeights ? 3 : 2};
      visit(piece, terms, int64_t{channels} * terms.term_bytes * terms.rows * terms.pitch_bytes);
    }
  }
}

Rounds PlanesRounds(const BlurVariant& variant, const BlurProblem& problem, uint8_t* scratch) {
  const Filter filter = WithoutFullTaps(problem.filter, problem.input.sample_bytes);
  const auto constants = std::make_shared<const std::vector<uint32_t>>(
      PlanesWords(filter, problem.input.sample_bytes));
  Rounds rounds;
  int64_t used_bytes = kMaxBlurScratchBytes;
  ForEachPiece(variant, problem, [&](Rect piece, TermPlanes terms, int64_t size_bytes) {
    if (used_bytes + size_bytes > kMaxBlurScratchBytes) {
      rounds.resize(rounds.size() + 2);
      used_bytes = 0;
    }
    terms.data = scratch + std::exchange(used_bytes, used_bytes + size_bytes);
    const int halo = PlanesHalo(filter.x.radius());
    rounds.end()[-2]
        .emplace_back(TermsVariant(), Extent{CeilDiv(piece.width + 2 * halo, 4), terms.rows},
                      TermsParams{{problem.input, filter.border, filter.opaque_border},
                                  problem.mask,
                                  terms,
                                  {piece.x - halo, piece.y - filter.y.radius()},
                                  problem.weigh_by_alpha})
        .cost_ns = size_bytes / 2000;
    WorkItem& sums = rounds.back().emplace_back(variant, Extent{piece.width, piece.height},
                                                PlanesParams{problem.input,
                                                             problem.output,
                                                             terms,
                                                             filter.divisor(),
                                                             {piece.x, piece.y},
                                                             filter.x.radius(),
                                                             filter.y.radius(),
                                                             problem.masked,
                                                             problem.weigh_by_alpha});
    sums.constants = constants;
    sums.depth = filter.x.radius() + filter.y.radius();
    sums.cost_ns = static_cast<int64_t>(piece.area() * PixelNs(variant, problem, piece));
  });
  return rounds;
}

}  // namespace

bool TilesCanServe(const BlurVariant& variant, const BlurKind& kind) {
  if (variant.family == BlurFamily::kRunning) {
    return kind.box && kind.sample_bytes == 1 && kind.weights == 0 &&
           kind.radius_x <= variant.reach;
  }
  if (std::max(kind.radius_x, kind.radius_y) > kPlanesMaxRadius) return false;
  if (variant.family == BlurFamily::kPlanesDeep) return kind.sample_bytes == 2 && kind.weights == 0;
  // It writes 0 where a window has no mask at all. That is never shown if the centre is part of it.
  return kind.sample_bytes == 1 && kind.weighs_centre && std::max(kind.sum_x, kind.sum_y) <= 256 &&
         kind.weights == (variant.family == BlurFamily::kPlanesOneWeight ? 1 : 2);
}

int64_t TilesCostNs(const BlurVariant& variant, const BlurProblem& problem) {
  double cost_ns = 0;
  for (const Rect& rect : problem.rects) cost_ns += rect.area() * PixelNs(variant, problem, rect);
  return static_cast<int64_t>(cost_ns);
}

int64_t TilesScratchBytes(const BlurVariant& variant, const BlurProblem& problem) {
  if (variant.family == BlurFamily::kRunning) return 0;
  int64_t bytes = 0;
  ForEachPiece(variant, problem,
               [&](Rect, TermPlanes, int64_t size_bytes) { bytes += size_bytes; });
  return std::min(bytes, kMaxBlurScratchBytes);
}

Rounds TilesRounds(const BlurVariant& variant, const BlurProblem& problem, uint8_t* scratch) {
  if (variant.family != BlurFamily::kRunning) return PlanesRounds(variant, problem, scratch);
  const Filter& filter = problem.filter;
  const auto area = static_cast<uint32_t>(filter.divisor());
  const RunningParams params = {{problem.input, filter.border, filter.opaque_border},
                                problem.output,
                                filter.x.radius(),
                                filter.y.radius(),
                                area / 2,
                                Divider(area)};
  Rounds rounds(1);
  for (const Rect& rect : problem.rects)
    AddBands(variant, params, rect, PixelNs(variant, problem, rect), rounds[0]);
  return rounds;
}

}  // namespace gridfill
