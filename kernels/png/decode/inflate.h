// One thread block turns a deflate stream into cells, a window at a time.
//
// Only a window's first thread knows where a code starts. The others guess, and Huffman codes soon
// fall into step. So in each round, every thread starts again from where the one before it ended.
// The slices count up to the first one whose start still moves.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/png/decode/window.h"

namespace gridfill::unpng {

// For shared memory.
struct InflateShared {
  Window window;
  // For each slice. Its bytes are those before any token that ends the block.
  int starts[kThreads];
  int ends[kThreads];
  int sizes_bytes[kThreads];
  int stops[kThreads];  // 0, or just after such a token; negative if that is not valid
  bool moved[kThreads];
  uint32_t group_bytes[kThreads / kLanes];
  // The first slice that has moved, and the first that has a stop, as kThreads less its number.
  int from_first_moved;
  int from_first_stop;
  uint32_t fault;

  // A thread leaves a long copy here, for several threads to write together.
  struct Copy {
    int cell;
    uint16_t size_bytes;
    uint16_t distance;
  };
  static constexpr int kMostCopies = 1024;
  Copy copies[kMostCopies];
  uint32_t offered_copies;  // with those that found no room
};

// Every thread of the block has one, and they all hold the same.
class Inflater {
 public:
  GRIDFILL_HD Inflater(const Params& params, InflateShared& shared)
      : params_(params),
        shared_(shared),
        cells_(Memory(params).cells()),
        cell_count_(Memory(params).cell_count()),
        rounds_left_(kFreeRounds + params.stream_bytes / kBytesPerRound) {}

  GRIDFILL_HD void Run() {
    for (bool last = false; !last && fault_ == 0;) last = ReadBlock();
    if (fault_ == 0 && (written_ != cell_count_ || CeilDiv(at_, 8) != params_.stream_bytes))
      fault_ = kDamaged;
    EachThread<kThreads>([&](int thread) {
      if (thread == 0) Memory(params_).state() = {.stream_fault = fault_};
    });
  }

 private:
  // These keep the time linear in the stream's size. A usual file takes a quarter of its rounds.
  static constexpr int kFreeRounds = 256, kBytesPerRound = 256, kRoundsPerHeader = 4;
  static constexpr int kMostRoundsPerWindow = 24;
  static constexpr int kLongCopyBytes = 12, kThreadsPerCopy = 16;

  // Whether the work may go on.
  GRIDFILL_HD bool Spend(int rounds) {
    if (fault_ == 0 && at_ >= 8 * params_.stream_bytes) fault_ = kDamaged;
    rounds_left_ -= rounds;
    if (fault_ == 0 && rounds_left_ < 0) fault_ = kTooSlow;
    return fault_ == 0;
  }

  // Returns whether it was the last.
  GRIDFILL_HD bool ReadBlock() {
    if (!Spend(kRoundsPerHeader)) return true;
    Window& window = shared_.window;
    // No block's header is nearly this long.
    window.Load(params_, at_, /*slice_words=*/1);
    const bool last = window.Take(at_, 1) != 0;
    const int type = window.Take(at_, 2);
    if (type == 0) {
      CopyStored();
    } else if (type == 1 ? window.UseFixedCodes() : type == 2 && window.ReadCodes(at_)) {
      const int start = at_;
      while (Spend(1) && !ReadWindow()) slice_words_ = kMostSliceWords;
      // The next block is likely as long. Slices that just cover it keep all threads busy.
      const int words = (at_ - start) / 32;
      slice_words_ = std::clamp(CeilDiv(words + words / 16, kThreads) | 1, +kLeastSliceWords,
                                +kMostSliceWords);
    } else {
      fault_ = kDamaged;
    }
    return last;
  }

  GRIDFILL_HD void CopyStored() {
    at_ = RoundUp(at_, 8);
    const int size_bytes = shared_.window.Take(at_, 16), complement = shared_.window.Take(at_, 16);
    if (size_bytes + complement != 0xFFFF || size_bytes > params_.stream_bytes - at_ / 8 ||
        size_bytes > cell_count_ - written_) {
      fault_ = kDamaged;
      return;
    }
    EachThread<kThreads>([&](int thread) {
      for (int i = thread; i < size_bytes; i += kThreads)
        cells_[written_ + i] = kLiteral | params_.stream[at_ / 8 + i];
    });
    at_ += 8 * size_bytes;
    written_ += size_bytes;
  }

  // Returns whether the block has ended.
  GRIDFILL_HD bool ReadWindow() {
    InflateShared& s = shared_;
    s.window.Load(params_, at_, slice_words_);
    const int slices = Settle();
    EachThread<kThreads>([&](int i) {
      if (i == 0) s.fault = s.offered_copies = 0;
      if (i >= kThreads / kLanes) return;
      s.group_bytes[i] = 0;
      for (int own = i * kLanes; own < std::min((i + 1) * kLanes, slices); ++own)
        s.group_bytes[i] += s.sizes_bytes[own];
    });
    const int stop = s.stops[slices - 1], end = CellOf(slices - 1) + s.sizes_bytes[slices - 1];
    if (stop < 0 || end > cell_count_) {
      fault_ = kDamaged;
      return true;
    }
    at_ = stop != 0 ? stop : s.ends[slices - 1];
    WriteSlices(slices);
    fault_ = s.fault;
    written_ = end;
    return stop != 0;
  }

  // Returns how many slices are right: at least one, and none after a stop.
  GRIDFILL_HD int Settle() {
    InflateShared& s = shared_;
    for (int round = 0;; ++round, --rounds_left_) {
      EachThread<kThreads>([&](int i) {
        if (i == 0) s.from_first_moved = s.from_first_stop = 0;
        if (round == 0) s.starts[i] = at_ + i * 32 * slice_words_;
        if (round == 0 || s.moved[i]) Measure(i);
      });
      EachThread<kThreads>([&](int i) {
        s.moved[i] = i > 0 && s.starts[i] != s.ends[i - 1];
        if (s.moved[i]) {
          s.starts[i] = s.ends[i - 1];
          AtomicMax(s.from_first_moved, kThreads - i);
        }
        if (s.stops[i] != 0) AtomicMax(s.from_first_stop, kThreads - i);
      });
      const int settled = kThreads - s.from_first_moved, first_stop = kThreads - s.from_first_stop;
      if (first_stop < settled) return first_stop + 1;
      if (settled == kThreads || round == kMostRoundsPerWindow) return settled;
    }
  }

  // It reads on after a stop, which may be false, so that the next slice gets a likely start.
  GRIDFILL_HD void Measure(int slice) const {
    int at = shared_.starts[slice], size_bytes = 0, stop = 0;
    for (const int end = at_ + (slice + 1) * 32 * slice_words_; at < end;) {
      const Token token = shared_.window.Read(at);
      if (stop != 0) continue;
      size_bytes += token.size_bytes;
      if (token.kind >= Token::kEnd) stop = token.kind == Token::kEnd ? at : -1;
    }
    shared_.ends[slice] = at;
    shared_.sizes_bytes[slice] = size_bytes;
    shared_.stops[slice] = stop;
  }

  GRIDFILL_HD int CellOf(int slice) const {
    int cell = written_;
    for (int group = 0; group < slice / kLanes; ++group)
      cell += static_cast<int>(shared_.group_bytes[group]);
    for (int i = slice / kLanes * kLanes; i < slice; ++i) cell += shared_.sizes_bytes[i];
    return cell;
  }

  // From here on, a slice's start, end and size are its next bit, its next cell and what is left.
  GRIDFILL_HD void WriteSlices(int slices) {
    InflateShared& s = shared_;
    EachThread<kThreads>([&](int i) {
      if (i < slices) s.ends[i] = CellOf(i);
    });
    for (bool more = true; more;) {
      EachThread<kThreads>([&](int i) {
        if (i < slices) Write(i);
      });
      const int copies = std::min<int>(s.offered_copies, +InflateShared::kMostCopies);
      more = s.offered_copies > InflateShared::kMostCopies;
      EachThread<kThreads>([&](int thread) {
        if (thread == 0) s.offered_copies = 0;
        for (int i = thread / kThreadsPerCopy; i < copies; i += kThreads / kThreadsPerCopy)
          WriteCopy(s.copies[i], thread % kThreadsPerCopy, kThreadsPerCopy);
      });
    }
  }

  // Reads the tokens that Measure counted, until a long copy finds no room.
  GRIDFILL_HD void Write(int slice) const {
    InflateShared& s = shared_;
    int at = s.starts[slice], cell = s.ends[slice];
    const int end = cell + s.sizes_bytes[slice];
    for (int next = at; cell < end; at = next) {
      const Token token = s.window.Read(next);
      const InflateShared::Copy copy = {cell, static_cast<uint16_t>(token.size_bytes),
                                        static_cast<uint16_t>(token.value)};
      if (token.kind == Token::kByte) {
        cells_[cell] = kLiteral | token.value;
      } else if (token.value > cell) {
        AtomicOr(s.fault, kDamaged);
      } else if (token.size_bytes < kLongCopyBytes) {
        WriteCopy(copy, 0, 1);
      } else {
        const uint32_t place = AtomicAdd(s.offered_copies, 1);
        if (place >= InflateShared::kMostCopies) break;
        s.copies[place] = copy;
      }
      cell += token.size_bytes;
    }
    s.starts[slice] = at;
    s.ends[slice] = cell;
    s.sizes_bytes[slice] = end - cell;
  }

  // A copy that overlaps itself points at its first period throughout, which shortens chains.
  GRIDFILL_HD void WriteCopy(InflateShared::Copy copy, int first, int step) const {
    const int period = copy.distance;
    const int turn = step < period ? step : step % period;
    for (int i = first, from = first < period ? first : first % period; i < copy.size_bytes;
         i += step, from += turn - (from + turn >= period ? period : 0))
      cells_[copy.cell + i] = copy.cell - period + from;
  }

  const Params& params_;
  InflateShared& shared_;
  uint32_t* const cells_;
  const int cell_count_;
  int rounds_left_;
  int at_ = 0;  // in bits
  int slice_words_ = kMostSliceWords;
  int written_ = 0;
  uint32_t fault_ = 0;
};

}  // namespace gridfill::unpng
