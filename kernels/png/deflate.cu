
#include "kernels/grid/block.cuh"
#include "kernels/grid/rows.cuh"
#include "kernels/grid/rows.h"
#include "kernels/grid/threads.cuh"
#include "kernels/png/deflate.h"
#include "kernels/png/filter.h"
#include "kernels/png/matches.h"
#include "kernels/png/write.h"

namespace gridfill {
namespace {

constexpr int kFilterThreads = 128;
constexpr double kNsPerByte = 0.008;  // for each of the four launches
constexpr double kNsPerRow = 5;

__global__ void __launch_bounds__(kFilterThreads) Filter(Grid grid) {
  const auto block = ThisBlock<DeflateParams>(grid);
  const RowFilterer row(block.params, RowOf(block));
  row.Write(SumOverThreads<kFilterThreads>(row.Measure(threadIdx.x, kFilterThreads)).total,
            threadIdx.x, kFilterThreads);
}

__global__ void __launch_bounds__(kStepBytes) Match(Grid grid) {
  __shared__ MatchTables tables;
  const auto block = ThisBlock<DeflateParams>(grid);
  const DeflateParams& p = block.params;
  for (int i = threadIdx.x; i < MatchTables::kEntries; i += kStepBytes) tables.places[i] = 0;
  const int first = RowOf(block) * kSpanBytes;
  const int end = std::min(first + kSpanBytes, p.size_bytes());
  for (int step = std::max(first - kWindowBytes, 0); step < end; step += kStepBytes) {
    const int at = step + threadIdx.x;
    const MatchFinder finder(p, at);
    __syncthreads();
    if (at >= first && at < end) p.hints[at] = finder.Hint(tables);
    __syncthreads();
    finder.Enter(tables, [](int& entry, int place) { atomicMax(&entry, place); });
  }
}

__global__ void __launch_bounds__(kChunkPieces) Parse(Grid grid) {
  __shared__ CodeMaker maker;
  const auto block = ThisBlock<DeflateParams>(grid);
  const DeflateParams& p = block.params;
  const int piece = RowOf(block) * kChunkPieces + threadIdx.x;
  const auto for_each_symbol = [](auto visit) {
    for (int symbol = threadIdx.x; symbol < kDeflateSymbols; symbol += kChunkPieces) visit(symbol);
    __syncthreads();
  };
  for_each_symbol([&](int symbol) { maker.Clear(symbol); });
  ParsePiece(p, piece);
  ForEachDeflateSymbol(p, piece,
                       [&](DeflateSymbol next) { atomicAdd(&maker.counts[next.symbol], 1); });
  const AdlerSums sums = SumOverThreads<kChunkPieces>(SumPiece(p, piece)).total;
  for_each_symbol([&](int symbol) { maker.Rank(symbol); });
  if (threadIdx.x == 0 || threadIdx.x == 32) maker.MakeCodes(/*distances=*/threadIdx.x > 0);
  __syncthreads();

  const int bits = CountBits([&](auto put) { PutPiece(p, maker.made, piece, put); });
  const auto [before, total] = SumOverThreads<kChunkPieces>(bits);
  DeflateChunk& chunk = p.chunks[RowOf(block)];
  chunk.piece_ends[threadIdx.x] = before + bits;
  if (threadIdx.x > 0) return;
  chunk.codes = maker.made;
  chunk.sums = sums;
  chunk.header_bits = HeaderBits(maker.made);
  chunk.size_words = ChunkWords(maker.made, chunk.header_bits + total);
}

__global__ void __launch_bounds__(kChunkPieces) Write(Grid grid) {
  __shared__ DeflateCodes codes;
  const auto block = ThisBlock<DeflateParams>(grid);
  const DeflateParams& p = block.params;
  const int number = RowOf(block);
  const int first = 1 + SumOf<kChunkPieces>(number, [&](int i) { return p.chunks[i].size_words; });
  const int end = first + p.chunks[number].size_words;
  if (end > p.output_words()) return;
  CopyTogether(&codes, &p.chunks[number].codes, sizeof codes);
  for (int i = first + threadIdx.x; i < end; i += kChunkPieces) p.output[i] = 0;
  __syncthreads();
  WritePiece(p, codes, number, threadIdx.x,
             [&](int word, uint32_t bits) { atomicOr(p.output + first + word, bits); });
  if (number + 1 < p.chunk_count()) return;
  const AdlerSums sums = SumOf<kChunkPieces>(number + 1, [&](int i) { return p.chunks[i].sums; });
  if (threadIdx.x > 0) return;
  p.output[0] = Adler32(p, sums);
  Report(grid, sizeof(uint32_t) * end);
}

}  // namespace

int64_t DeflateCostNs(const DeflateParams& params) {
  return 4 * kNsPerByte * params.size_bytes() + kNsPerRow * params.input.height;
}

Rounds DeflateRounds(const DeflateParams& params, uint64_t* written_bytes) {
  constexpr Variant::Phase kPhase = Variant::kEncode;
  static const Variant& filter = RowVariant("png_filter", Filter, kFilterThreads, kPhase);
  static const Variant& match = RowVariant("png_match", Match, kStepBytes, kPhase);
  static const Variant& parse = RowVariant("png_parse", Parse, kChunkPieces, kPhase);
  static const Variant& write = RowVariant("png_write", Write, kChunkPieces, kPhase);
  const double cost_ns = kNsPerByte * params.size_bytes();
  const int rows = params.input.height;
  return {RowsRound(filter, params, rows, cost_ns + kNsPerRow * rows),
          RowsRound(match, params, CeilDiv(params.size_bytes(), kSpanBytes), cost_ns),
          RowsRound(parse, params, params.chunk_count(), cost_ns),
          Reporting(RowsRound(write, params, params.chunk_count(), cost_ns), written_bytes)};
}

}  // namespace gridfill
