#include "kernels/grid/rows.cuh"
#include "kernels/jpeg/encode/best_table.h"
#include "kernels/jpeg/encode/block_coder.h"
#include "kernels/jpeg/encode/scan.h"

namespace gridfill {
namespace {

constexpr int kRunBlocks = 256;    // and the threads of a thread block
constexpr int kByteThreads = 128;  // for a run's bytes, which are a few hundred words
constexpr int kZeroedRuns = 32;
constexpr double kSymbolsNsPerBlock = 0.06;  // for each launch that goes through the symbols
constexpr double kBytesNsPerBlock = 0.02;    // and for each that goes through the bytes

struct Run {
  int64_t first_bit;
  int bits;
  int stuffed_bytes;
};

struct Optimizing {
  CodeBook book;
  uint32_t counts[kAllSymbols];
};

// Extents are one wide, with a row for each run.
struct ScanParams {
  __device__ int run_count() const { return CeilDiv(blocks, kRunBlocks); }
  __device__ int64_t room_bytes() const {
    return int64_t{room_per_block_bytes * kRunBlocks} * run_count();
  }

  JpegFrame frame;
  int blocks;  // the frame's, which would cost each thread two divisions
  int room_per_block_bytes;
  Coefficients input;
  Optimizing* optimizing;  // null if the constants hold the code book
  Run* runs;
  uint16_t* block_bits;
  uint32_t* words;  // the scan before stuffing
  uint8_t* output;
  int tables_bytes;
  Point origin;
};

__device__ int BlockOfThread(const Block<ScanParams>& block) {
  return RowOf(block) * kRunBlocks + threadIdx.x;
}

// The drafts lie in the output, where the scan is written only by the last launch.
__device__ BlockCoder CoderOf(const Block<ScanParams>& block) {
  const ScanParams& p = block.params;
  const CodeBook& book = p.optimizing != nullptr
                             ? p.optimizing->book
                             : *reinterpret_cast<const CodeBook*>(block.constants);
  return {p.frame, p.input, book, reinterpret_cast<uint32_t*>(p.output + p.tables_bytes),
          p.room_per_block_bytes / 4};
}

__global__ void __launch_bounds__(kAllSymbols) ClearTally(Grid grid) {
  ThisBlock<ScanParams>(grid).params.optimizing->counts[threadIdx.x] = 0;
}

__global__ void __launch_bounds__(kRunBlocks) Tally(Grid grid) {
  __shared__ uint32_t counts[kAllSymbols];
  const auto block = ThisBlock<ScanParams>(grid);
  const ScanParams& p = block.params;
  for (int i = threadIdx.x; i < kAllSymbols; i += kRunBlocks) counts[i] = 0;
  __syncthreads();
  if (BlockOfThread(block) < p.blocks) {
    ForEachSymbol(p.frame, p.input, BlockOfThread(block),
                  [&](int symbol, uint32_t, int) { atomicAdd(counts + symbol, 1); });
  }
  __syncthreads();
  for (int i = threadIdx.x; i < kAllSymbols; i += kRunBlocks) {
    if (counts[i] > 0) atomicAdd(p.optimizing->counts + i, counts[i]);
  }
}

// The work is serial, so each table gets the first thread of a warp of its own.
__global__ void MakeTables(Grid grid) {
  __shared__ alignas(16) uint32_t counts[kAllSymbols];
  __shared__ TableScratch scratch[kEncoderTables];
  const ScanParams p = ThisBlock<ScanParams>(grid).params;
  CopyTogether(counts, p.optimizing->counts, sizeof counts);
  __syncthreads();
  if (threadIdx.x % 32 != 0) return;
  const int table = threadIdx.x / 32;
  const HuffmanTable best = BestTable(counts + table * kTableSymbols, scratch[table]);
  reinterpret_cast<HuffmanTable*>(p.output)[table] = best;
  p.optimizing->book.Enter(table, best);
}

__global__ void __launch_bounds__(kRunBlocks, BlocksThatFit(6, kRunBlocks)) Draft(Grid grid) {
  const auto block = ThisBlock<ScanParams>(grid);
  const ScanParams& p = block.params;
  const int number = BlockOfThread(block);
  const int bits = number < p.blocks ? CoderOf(block).Draft(number) : 0;
  p.block_bits[number] = bits;
  const int total = SumOverThreads<kRunBlocks>(bits).total;
  if (threadIdx.x == 0) p.runs[RowOf(block)].bits = total;
}

// Clears as many of the words as the scan will fill, as the next launch only sets bits. That is
// mostly a small part of their room. The extent has a row for each kZeroedRuns runs.
__global__ void __launch_bounds__(kRunBlocks) Zero(Grid grid) {
  const auto block = ThisBlock<ScanParams>(grid);
  const ScanParams& p = block.params;
  const int64_t bits =
      SumOf<kRunBlocks>(p.run_count(), [&](int run) { return int64_t{p.runs[run].bits}; });
  const int count = std::min<int64_t>(bits / 128 + 1, p.room_bytes() / sizeof(uint4));
  const int step = CeilDiv(p.run_count(), kZeroedRuns) * kRunBlocks;
  for (int i = BlockOfThread(block); i < count; i += step)
    reinterpret_cast<uint4*>(p.words)[i] = {};
}

__global__ void __launch_bounds__(kRunBlocks, BlocksThatFit(6, kRunBlocks)) Pack(Grid grid) {
  const auto block = ThisBlock<ScanParams>(grid);
  const ScanParams& p = block.params;
  const int number = BlockOfThread(block);
  const int64_t first_bit =
      SumOf<kRunBlocks>(RowOf(block), [&](int run) { return int64_t{p.runs[run].bits}; });
  const int bits = p.block_bits[number];
  const auto [before, total] = SumOverThreads<kRunBlocks>(bits);
  if (threadIdx.x == 0) p.runs[RowOf(block)].first_bit = first_bit;
  if (number >= p.blocks || first_bit + total > 8 * p.room_bytes()) return;
  CoderOf(block).Place(number, bits, first_bit + before, /*last=*/number == p.blocks - 1,
                       [&](int index, uint32_t word) { atomicOr(p.words + index, word); });
}

// The bytes that end in a run, as far as they fit the room. Threads take a word of them at a time.
struct RunBytes {
  __device__ RunBytes(const ScanParams& p, int run)
      : words(p.words), last(run == p.run_count() - 1) {
    const Run& own = p.runs[run];
    const int64_t wanted_end = (own.first_bit + own.bits + (last ? 7 : 0)) / 8;
    fits = wanted_end <= p.room_bytes();
    begin = fits ? own.first_bit / 8 : 0;
    end = fits ? wanted_end : 0;
  }

  __device__ int word_count() const { return CeilDiv(end, 4) - begin / 4; }

  // Calls `put(byte)` with what the `index`-th word adds to the stuffed scan.
  template <typename Put>
  __device__ void Stuff(int index, Put put) const {
    if (index >= word_count()) return;
    const uint32_t word = words[begin / 4 + index];
    for (int i = 0; i < 4; ++i) {
      const int offset = 4 * (begin / 4 + index) + i;
      if (offset < begin || offset >= end) continue;
      const uint8_t byte = word >> (24 - 8 * i);
      put(byte);
      if (byte == 0xFF) put(0);
    }
  }

  __device__ int StuffedBytes(int index) const {
    int count = 0;
    Stuff(index, [&](uint8_t) { ++count; });
    return count;
  }

  const uint32_t* words;
  bool last;
  bool fits;
  int begin;
  int end;
};

__global__ void __launch_bounds__(kByteThreads) Find(Grid grid) {
  const auto block = ThisBlock<ScanParams>(grid);
  const RunBytes bytes(block.params, RowOf(block));
  const int total =
      SumOf<kByteThreads>(bytes.word_count(), [&](int i) { return bytes.StuffedBytes(i); });
  if (threadIdx.x == 0) block.params.runs[RowOf(block)].stuffed_bytes = total;
}

__global__ void __launch_bounds__(kByteThreads) Stuff(Grid grid) {
  const auto block = ThisBlock<ScanParams>(grid);
  const ScanParams& p = block.params;
  const RunBytes bytes(p, RowOf(block));
  const int64_t begin = SumOf<kByteThreads>(
      RowOf(block), [&](int run) { return int64_t{p.runs[run].stuffed_bytes}; });
  const int64_t end = begin + p.runs[RowOf(block)].stuffed_bytes;
  if (!bytes.fits || end > p.room_bytes()) return;
  uint8_t* next = p.output + p.tables_bytes + begin;
  for (int first = 0; first < bytes.word_count(); first += kByteThreads) {
    const int index = first + threadIdx.x;
    const auto [before, total] = SumOverThreads<kByteThreads>(bytes.StuffedBytes(index));
    bytes.Stuff(index, [own = next + before](uint8_t byte) mutable { *own++ = byte; });
    next += total;
  }
  if (bytes.last && threadIdx.x == 0) Report(grid, p.tables_bytes + end);
}

}  // namespace

ScanCoder::ScanCoder(const JpegFrame& frame, int room_per_block_bytes, Constants code_book)
    : frame_(frame),
      runs_(CeilDiv(frame.blocks(), kRunBlocks)),
      room_per_block_bytes_(room_per_block_bytes),
      code_book_(std::move(code_book)) {}

int64_t ScanCoder::room_bytes() const {
  return int64_t{runs_} * kRunBlocks * room_per_block_bytes_;
}

int64_t ScanCoder::scratch_bytes() const {
  return room_bytes() + sizeof(Optimizing) + runs_ * (sizeof(Run) + kRunBlocks * sizeof(uint16_t));
}

int64_t ScanCoder::cost_ns() const {
  return frame_.blocks() * ((code_book_ ? 2 : 3) * kSymbolsNsPerBlock + 2 * kBytesNsPerBlock);
}

Rounds ScanCoder::Work(const Coefficients& input, uint8_t* scratch, uint8_t* output,
                       uint64_t* written_bytes) const {
  constexpr Variant::Phase kPhase = Variant::kEncode;
  static const Variant& clear = RowVariant("jpeg_clear", ClearTally, kAllSymbols, kPhase);
  static const Variant& tally = RowVariant("jpeg_tally", Tally, kRunBlocks, kPhase);
  static const Variant& tables = RowVariant("jpeg_tables", MakeTables, 32 * kEncoderTables, kPhase);
  static const Variant& draft = RowVariant("jpeg_draft", Draft, kRunBlocks, kPhase);
  static const Variant& zero = RowVariant("jpeg_zero", Zero, kRunBlocks, kPhase);
  static const Variant& pack = RowVariant("jpeg_pack", Pack, kRunBlocks, kPhase);
  static const Variant& find = RowVariant("jpeg_find", Find, kByteThreads, kPhase);
  static const Variant& stuff = RowVariant("jpeg_stuff", Stuff, kByteThreads, kPhase);
  auto* const optimizing = reinterpret_cast<Optimizing*>(scratch + room_bytes());
  auto* const runs = reinterpret_cast<Run*>(optimizing + 1);
  const ScanParams params = {.frame = frame_,
                             .blocks = frame_.blocks(),
                             .room_per_block_bytes = room_per_block_bytes_,
                             .input = input,
                             .optimizing = code_book_ ? nullptr : optimizing,
                             .runs = runs,
                             .block_bits = reinterpret_cast<uint16_t*>(runs + runs_),
                             .words = reinterpret_cast<uint32_t*>(scratch),
                             .output = output,
                             .tables_bytes = static_cast<int>(tables_bytes())};
  const double symbols_ns = kSymbolsNsPerBlock * frame_.blocks();
  const double bytes_ns = kBytesNsPerBlock * frame_.blocks();
  Rounds rounds;
  rounds.reserve(8);
  if (!code_book_) {
    rounds.push_back(RowsRound(clear, params, 1, 0));
    rounds.push_back(RowsRound(tally, params, runs_, symbols_ns));
    rounds.push_back(RowsRound(tables, params, 1, 0));
  }
  rounds.push_back(RowsRound(draft, params, runs_, symbols_ns, code_book_));
  rounds.push_back(RowsRound(zero, params, CeilDiv(runs_, kZeroedRuns), 0));
  rounds.push_back(RowsRound(pack, params, runs_, symbols_ns, code_book_));
  rounds.push_back(RowsRound(find, params, runs_, bytes_ns));
  rounds.push_back(Reporting(RowsRound(stuff, params, runs_, bytes_ns), written_bytes));
  return rounds;
}

}  // namespace gridfill
