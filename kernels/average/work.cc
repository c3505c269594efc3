#include "kernels/average/work.h"

#include "kernels/average/params.h"

namespace gridfill {
namespace {

constexpr int kMostInputsForAThread = 128;
constexpr int kMostQuickRows = 256;  // one warp goes down them all
constexpr double kQuickNsPerByte = 0.0006;
constexpr double kGeneralNsPerPixel = 0.02;

int64_t FootprintPixels(const AverageProblem& problem) {
  return int64_t{problem.x.most_inputs()} * problem.y.most_inputs();
}

int Pieces(const AverageProblem& problem) {
  return static_cast<int>(CeilDiv<int64_t>(FootprintPixels(problem), kPiecePixels));
}

// A segment may start inside a word and inside an input pixel.
int SegmentPixels(const AverageProblem& problem) {
  const int64_t inputs = (kSegmentBytes - 3) / problem.input.channels - 1;
  return static_cast<int>(
      std::min<int64_t>(inputs * problem.x.unit / problem.x.step, kMostSegmentPixels));
}

void AddPieces(AverageParams params, Point at, int pieces, Round& round) {
  constexpr int kBandPieces = kBandCostNs / (kPiecePixels * kGeneralNsPerPixel);
  uint64_t* const own =
      params.piece_sums + 4 * (int64_t{at.y} * params.output_width + at.x) * pieces;
  params.origin = at;
  for (int first = 0; first < pieces; first += kBandPieces) {
    const int count = std::min(kBandPieces, pieces - first);
    params.pieces = first;
    params.piece_sums = own + 4 * first;
    round.emplace_back(GeneralAverageVariant(AverageTeam::kSumPieces), Extent{count, 1}, params)
        .cost_ns = static_cast<int64_t>(count * kGeneralNsPerPixel * kPiecePixels);
  }
}

}  // namespace

bool CanAverageQuickly(const AverageProblem& problem) {
  return problem.input.sample_bytes == 1 && !problem.weigh_by_alpha &&
         SegmentPixels(problem) >= 2 &&
         problem.x.most_inputs() <= 256 &&  // so that a row of column sums adds up within 32 bits
         problem.y.most_inputs() <= kMostQuickRows;
}

int64_t AverageScratchBytes(const AverageProblem& problem) {
  const int pieces = Pieces(problem);
  return pieces == 1 ? 0 : problem.output.whole().area() * pieces * kPieceSumsBytes;
}

double AverageNsPerOutput(const Variant* quick, const AverageProblem& problem) {
  return static_cast<double>(FootprintPixels(problem) + 1) *
         (quick == nullptr ? kGeneralNsPerPixel : kQuickNsPerByte * problem.input.channels);
}

Rounds AverageWork(const Variant* quick, const AverageProblem& problem, std::span<const Rect> parts,
                   uint8_t* scratch) {
  AverageParams params = {.input = problem.input,
                          .output = problem.output.data,
                          .x = problem.x,
                          .y = problem.y,
                          .piece_sums = reinterpret_cast<uint64_t*>(scratch),
                          .output_pitch_bytes = problem.output.pitch_bytes,
                          .output_width = static_cast<uint16_t>(problem.output.width),
                          .weigh_by_alpha = problem.weigh_by_alpha,
                          .pieces = Pieces(problem)};
  const double output_ns = AverageNsPerOutput(quick, problem);
  Rounds rounds(quick == nullptr && params.pieces > 1 ? 2 : 1);
  for (const Rect& part : parts) {
    if (quick != nullptr) {
      const int segments = CeilDiv(part.width, SegmentPixels(problem));
      params.segment_pixels = static_cast<uint8_t>(CeilDiv(part.width, segments));
      params.left = part.x;
      params.output_width = static_cast<uint16_t>(part.right());
      AddBands(*quick, params, {0, part.y, segments, part.height},
               output_ns * params.segment_pixels, rounds[0]);
    } else if (params.pieces == 1) {
      const bool small = FootprintPixels(problem) <= kMostInputsForAThread;
      AddBands(GeneralAverageVariant(small ? AverageTeam::kThread : AverageTeam::kWarp), params,
               part, output_ns, rounds[0]);
    } else {
      for (int y = part.y; y < part.bottom(); ++y) {
        for (int x = part.x; x < part.right(); ++x)
          AddPieces(params, {x, y}, params.pieces, rounds[0]);
      }
      AddBands(GeneralAverageVariant(AverageTeam::kFinishPieces), params, part, params.pieces,
               rounds[1]);
    }
  }
  return rounds;
}

}  // namespace gridfill
