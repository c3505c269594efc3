#include "kernels/grid/rows.cuh"
#include "kernels/grid/rows.h"
#include "kernels/jpeg/decode/index.h"
#include "kernels/jpeg/decode/unstuff.h"
#include "kernels/jpeg/decode/walk.h"

namespace gridfill {
namespace {

constexpr int kChunkThreads = kChunkBytes / kUnstuffBytes;
constexpr int kSettleThreads = 512;
constexpr int kDcThreads = 1024;

constexpr double kUnstuffNsPerByte = 0.002;  // for each of its two launches
constexpr double kWalkNsPerByte = 0.008;     // likewise
constexpr double kDcNsPerBlock = 0.02;

__global__ void __launch_bounds__(kChunkThreads) Count(Grid grid) {
  const auto block = ThisBlock<IndexParams>(grid);
  const IndexParams& p = block.params;
  const int thread = RowOf(block) * kChunkThreads + threadIdx.x;
  const ScanCount total =
      SumOverThreads<kChunkThreads>(CountScanBytes(p, thread * kUnstuffBytes)).total;
  if (threadIdx.x == 0) p.chunks[RowOf(block)] = total;
  // This needs only the header, and would otherwise take a launch of its own.
  PrepareTables(*reinterpret_cast<const JpegTables*>(block.constants), *p.index.tables, thread,
                p.chunk_count() * kChunkThreads);
}

__global__ void __launch_bounds__(kChunkThreads) Unstuff(Grid grid) {
  __shared__ uint8_t staged[kChunkBytes];
  const auto block = ThisBlock<IndexParams>(grid);
  const IndexParams& p = block.params;
  const ScanCount earlier = SumOf<kChunkThreads>(RowOf(block), [&](int i) { return p.chunks[i]; });
  if (earlier.ended) return;
  const int first = RowOf(block) * kChunkBytes + threadIdx.x * kUnstuffBytes;
  const auto [before, total] = SumOverThreads<kChunkThreads>(CountScanBytes(p, first));
  Report(grid, UnstuffScanBytes(p, first, earlier + before, [&](int offset, int byte) {
           staged[offset - earlier.bytes] = byte;
         }));
  __syncthreads();
  for (int i = threadIdx.x; i < total.bytes; i += kChunkThreads) {
    reinterpret_cast<uint8_t*>(p.index.words)[InWordOrder(earlier.bytes + i)] = staged[i];
  }
}

// What the walks of one segment read, in shared memory.
struct Segment {
  // Returns the address that the scan's first word would have. The caller synchronises.
  __device__ const uint32_t* Load(const JpegIndex& index, int segment) {
    CopyTogether(&lookup, &index.tables->lookup, sizeof lookup);
    CopyTogether(words, index.words + segment * kSegmentWords, sizeof words);
    return words - segment * kSegmentWords;
  }

  SymbolLookup lookup;
  alignas(16) uint32_t words[kSegmentWords + 4];
};

// Leaves each slice of a segment walked from the end of the one before it. Few slices need a third
// or fourth walk, so those that do are gathered into the first warps.
__global__ void __launch_bounds__(kSegmentSlices) Sync(Grid grid) {
  __shared__ Segment segment;
  __shared__ Slice slices[kSegmentSlices];
  __shared__ int pending[kSegmentSlices];
  const auto block = ThisBlock<IndexParams>(grid);
  const IndexParams& p = block.params;
  const ScanWalker walker(p, segment.Load(p.index, RowOf(block)), segment.lookup);
  const int first = RowOf(block) * kSegmentSlices;
  const int count = std::min(walker.slice_count() - first, int{kSegmentSlices});
  const int thread = threadIdx.x;
  // Every slice is first walked from the state that this pretends its neighbour ended in.
  slices[thread] = {};
  pending[thread] = thread;
  __syncthreads();
  // The first pending slice moves on in every round, so there are at most `count` of them.
  for (int waiting = count; waiting > 0;) {
    const int slice = pending[thread];
    const WalkState from = slice == 0 ? WalkState() : slices[slice - 1].end;
    __syncthreads();
    int moved = 0;
    if (thread < waiting) {
      const Slice walked = walker.Walk(first + slice, from);
      moved = walked.end != slices[slice].end && slice + 1 < count;
      slices[slice] = walked;
    }
    const auto [before, total] = SumOverThreads<kSegmentSlices>(moved);
    if (moved) pending[before] = slice + 1;
    waiting = total;
    __syncthreads();
  }
  if (thread < count) p.slices[first + thread] = slices[thread];
}

// Does the same across the borders of a scan's segments, and then adds up the slices' blocks.
__global__ void __launch_bounds__(kSettleThreads) Settle(Grid grid) {
  __shared__ SymbolLookup lookup;
  const IndexParams p = ThisBlock<IndexParams>(grid).params;
  CopyTogether(&lookup, &p.index.tables->lookup, sizeof lookup);
  const ScanWalker walker(p, p.index.words, lookup);
  const int segments = CeilDiv(walker.slice_count(), kSegmentSlices);
  bool settled = true;
  for (int first = 1; first < segments && settled; first += kSettleThreads) {
    const int segment = first + threadIdx.x;
    WalkState walked_from = {};
    settled = false;
    for (int pass = 0; pass < kSettlePasses && !settled; ++pass) {
      const WalkState from =
          segment < segments ? p.slices[segment * kSegmentSlices - 1].end : WalkState();
      __syncthreads();
      settled = !__syncthreads_or(from != walked_from && walker.Rewalk(segment, from));
      walked_from = from;
    }
  }
  int earlier = 0;
  for (int first = 0; first < walker.slice_count(); first += kSettleThreads) {
    const int slice = first + threadIdx.x;
    const int own = slice < walker.slice_count() ? p.slices[slice].blocks : 0;
    const auto [before, total] = SumOverThreads<kSettleThreads>(own);
    if (slice < walker.slice_count()) p.slices[slice].blocks = earlier + before + own;
    earlier += total;
  }
}

__global__ void __launch_bounds__(kSegmentSlices) Index(Grid grid) {
  __shared__ Segment segment;
  const auto block = ThisBlock<IndexParams>(grid);
  const IndexParams& p = block.params;
  const ScanWalker walker(p, segment.Load(p.index, RowOf(block)), segment.lookup);
  __syncthreads();
  const int slice = RowOf(block) * kSegmentSlices + threadIdx.x;
  if (slice < walker.slice_count()) Report(grid, walker.Index(slice));
}

__global__ void __launch_bounds__(kDcThreads) AddUpDcs(Grid grid) {
  const IndexParams p = ThisBlock<IndexParams>(grid).params;
  const int units = p.index.frame.unit_count();
  DcSums earlier;
  for (int first = 0; first < units; first += kDcThreads) {
    const int unit = first + threadIdx.x;
    const auto [before, total] =
        SumOverThreads<kDcThreads>(unit < units ? AddUnitDcs<false>(p, unit, {}) : DcSums());
    if (unit < units) AddUnitDcs<true>(p, unit, earlier + before);
    earlier = earlier + total;
  }
}

}  // namespace

Rounds IndexRounds(const IndexParams& params, const JpegTables& tables, uint64_t* report) {
  constexpr Variant::Phase kPhase = Variant::kDecode;
  static const Variant& count = RowVariant("jpeg_count", Count, kChunkThreads, kPhase);
  static const Variant& unstuff = RowVariant("jpeg_unstuff", Unstuff, kChunkThreads, kPhase);
  static const Variant& sync = RowVariant("jpeg_sync", Sync, kSegmentSlices, kPhase);
  static const Variant& settle = RowVariant("jpeg_settle", Settle, kSettleThreads, kPhase);
  static const Variant& index = RowVariant("jpeg_index", Index, kSegmentSlices, kPhase);
  static const Variant& dc = RowVariant("jpeg_dc", AddUpDcs, kDcThreads, kPhase);
  const double unstuff_ns = kUnstuffNsPerByte * params.scan_bytes();
  const double walk_ns = kWalkNsPerByte * params.scan_bytes();
  Rounds rounds;
  rounds.reserve(6);
  rounds.push_back(RowsRound(count, params, params.chunk_count(), unstuff_ns, AsConstants(tables)));
  rounds.push_back(Reporting(RowsRound(unstuff, params, params.chunk_count(), unstuff_ns), report));
  rounds.push_back(RowsRound(sync, params, params.segment_count(), walk_ns));
  rounds.push_back(RowsRound(settle, params, 1, 0));
  rounds.push_back(Reporting(RowsRound(index, params, params.segment_count(), walk_ns), report));
  rounds.push_back(RowsRound(dc, params, 1, kDcNsPerBlock * params.index.frame.blocks()));
  return rounds;
}

int64_t IndexCostNs(const JpegFrame& frame, int64_t scan_bytes) {
  return 2 * (kUnstuffNsPerByte + kWalkNsPerByte) * scan_bytes + kDcNsPerBlock * frame.blocks();
}

}  // namespace gridfill
