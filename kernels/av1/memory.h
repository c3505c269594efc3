// What the encoder's steps leave for each other in scratch memory.
#pragma once

#include "kernels/av1/trials.h"
#include "kernels/grid/wavefront.h"

namespace gridfill::av1 {

inline constexpr int kMostCandidates = 5;
GRIDFILL_HD int CandidateCount(const Settings& settings) {
  return settings.thorough ? int{kMostCandidates} : 3;
}

// A mode and its angle's delta, in seven bits.
GRIDFILL_HD int Candidate(int mode, int angle_delta = 0) {
  return 8 * mode + angle_delta + kMaxAngleDelta;
}
GRIDFILL_HD int ModeOf(int candidate) { return candidate >> 3 & 15; }
GRIDFILL_HD int DeltaOf(int candidate) { return (candidate & 7) - kMaxAngleDelta; }

GRIDFILL_HD int AnglePrice(const Prices& prices, int candidate) {
  return IsDirectional(ModeOf(candidate))
             ? prices
                   .angle_delta[ModeOf(candidate) - kVertical][DeltaOf(candidate) + kMaxAngleDelta]
             : 0;
}

// What the search chose for the block that starts at a cell.
struct alignas(8) CellPlan {
  uint8_t side;
  bool drawn;  // it looks like text or a drawing, which may be best with no transform
  uint8_t candidates[kMostCandidates];  // the most promising first
};

// What a superblock hands to the one below: its last rows of Y, U and V, and then their modes.
inline constexpr int kEdgePixelWords = 32, kEdgeWords = kEdgePixelWords + 2;

struct alignas(16) Summary {
  uint32_t ticket;
  uint32_t translucent;
  uint32_t levels;  // how many the output has
};

// Places everything in a picture's scratch memory and output. All is for whole superblocks.
class Memory {
 public:
  GRIDFILL_HD explicit Memory(const Params& params)
      : scratch_(params.scratch), output_(params.output), geometry_(params.geometry) {}

  GRIDFILL_HD int superblock_count() const {
    return geometry_.superblocks.width * geometry_.superblocks.height;
  }
  GRIDFILL_HD int edge_count() const {
    return geometry_.tiles().height * geometry_.superblocks.width * kEdgeWords;
  }
  GRIDFILL_HD int SuperblockAt(Point pixel) const {
    return pixel.y / kSuperblockPixels * geometry_.superblocks.width + pixel.x / kSuperblockPixels;
  }

  GRIDFILL_HD Summary& summary() const { return *reinterpret_cast<Summary*>(scratch_); }
  GRIDFILL_HD uint8_t* Sample(int plane, int x, int y) const {
    return scratch_ + sizeof(Summary) + SampleOffset(plane, x, y);
  }
  GRIDFILL_HD int64_t SampleOffset(int plane, int x, int y) const {
    const int pitch =
        geometry_.superblocks.width * (plane == 0 ? kSuperblockPixels : kSuperblockPixels / 2);
    return int64_t{superblock_count()} * (plane == 0 ? 0 : 3072 + 1024 * plane) +
           int64_t{y} * pitch + x;
  }
  // For each square of 16x16 pixels of a superblock. It is -1 for one outside the picture.
  GRIDFILL_HD int* Activities(int superblock) const {
    return At<int>(kSampleBytes) + 16 * superblock;
  }
  // In the order of CellOrder.
  GRIDFILL_HD CellPlan* Plans(int superblock) const {
    return At<CellPlan>(kSampleBytes + kActivityBytes) + int64_t{64} * superblock;
  }
  GRIDFILL_HD Handover* edges() const { return At<Handover>(kSuperblockBytes); }
  // For each area of a superblock: whether its luma has been rebuilt, in place of the source.
  GRIDFILL_HD Handover* LumaDone(int superblock) const {
    return edges() + edge_count() + int64_t{4} * superblock;
  }
  GRIDFILL_HD int handover_count() const { return edge_count() + 4 * superblock_count(); }
  int64_t scratch_bytes() const {
    return int64_t{sizeof(Summary)} + int64_t{kSuperblockBytes} * superblock_count() +
           int64_t{sizeof(Handover)} * handover_count();
  }

  GRIDFILL_HD Block& BlockAt(Point pixel) const {
    return reinterpret_cast<Block*>(
        output_)[pixel.y / 8 * (geometry_.padded.width / 8) + pixel.x / 8];
  }
  GRIDFILL_HD int64_t blocks_bytes() const {
    return int64_t{sizeof(Block)} * (geometry_.padded.width / 8) * (geometry_.padded.height / 8);
  }
  GRIDFILL_HD int16_t* levels() const {
    return reinterpret_cast<int16_t*>(output_ + blocks_bytes());
  }

 private:
  static constexpr int kSampleBytes = 6144, kActivityBytes = 16 * sizeof(int);
  static constexpr int kSuperblockBytes = kSampleBytes + kActivityBytes + 64 * sizeof(CellPlan);

  // After that many bytes for each superblock.
  template <typename Value>
  GRIDFILL_HD Value* At(int bytes_each) const {
    return reinterpret_cast<Value*>(scratch_ + sizeof(Summary) +
                                    int64_t{bytes_each} * superblock_count());
  }

  uint8_t* scratch_;
  uint8_t* output_;
  Geometry geometry_;
};

struct Step : WarpStep {
  using Params = av1::Params;
  static int Warps(const Params&) { return 1; }
};

// A step that tries ways to code blocks.
struct TrialStep : Step {
  using Common = Prices;

  GRIDFILL_HD static void Open(const Params& params, Prices& prices, int thread, int threads) {
    CopyShare(*params.prices, prices, thread, threads);
  }

 protected:
  // The quantiser of the superblock at a pixel. Errors show less where all of it is busy.
  GRIDFILL_HD static int IndexAt(const Params& params, Point pixel) {
    const Memory memory(params);
    const Lanes<int> own = ByLane([&](int lane) {
      return lane < 16 ? memory.Activities(memory.SuperblockAt(pixel))[lane] : -1;
    });
    const int count = CountSetBits(LanesWhere([&](int lane) { return own[lane] >= 0; }));
    const int activity = WarpSum([&](int lane) { return std::max(own[lane], 0); }) / count;
    int index = 0;
    GRIDFILL_UNROLL
    for (int i = 0; i < kActivityClasses; ++i)
      index = activity >= 256 * (i + 2) || i == 0 ? params.settings.indices[i] : index;
    return index;
  }

  GRIDFILL_HD static void LoadArea(const Memory& memory, Point corner, Workspace& work) {
    EachLane([&](int lane) {
      const int plane = 1 + lane / 16;
      const Bytes<16> parts[] = {
          Bytes<16>::At(memory.Sample(0, corner.x, corner.y + lane)),
          Bytes<16>::At(memory.Sample(0, corner.x + 16, corner.y + lane)),
          Bytes<16>::At(memory.Sample(plane, corner.x / 2, corner.y / 2 + lane % 16))};
      GRIDFILL_UNROLL
      for (int i = 0; i < 12; ++i)
        Bytes<4>{{parts[i / 4].words[i % 4]}}.StoreAt(
            work.pixels + (i < 8 ? Workspace::PlaceOf(0, 4 * i, lane)
                                 : Workspace::PlaceOf(plane, i % 4 * 4, lane % 16)));
    });
  }
};

}  // namespace gridfill::av1
