#include "kernels/av1/tile.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <span>
#include <vector>

#include "kernels/av1/memory.h"
#include "kernels/av1/symbols.h"

namespace gridfill::av1 {
namespace {

// What a block tells the next one below it or to its right, for one cell. These are the values
// outside the tile.
struct Neighbor {
  uint8_t side = kSuperblockPixels;
  uint8_t mode_context = 0;
  bool skipped = false;
  bool coded[3] = {};
  int8_t dc_signs[3] = {};
};

class TileWriter {
 public:
  explicit TileWriter(const Params& params)
      : memory_(params),
        padded_(params.geometry.padded),
        planes_(params.input.channels < 3 ? 1 : 3),
        scans_(PricesFor(params.settings).scans),
        levels_(kDefaultLevelCdfs[QualityClass(params.settings.index)]),
        index_(params.settings.index),
        above_(padded_.width / 8) {}

  std::string Write(Rect pixels) && {
    for (int y = pixels.y; y < std::min(pixels.bottom(), padded_.height); y += kSuperblockPixels) {
      std::ranges::fill(left_, Neighbor());
      for (int x = pixels.x; x < std::min(pixels.right(), padded_.width); x += kSuperblockPixels)
        PutPartition({x, y}, kSuperblockPixels);
    }
    return std::move(out_).Finish();
  }

 private:
  std::span<Neighbor> Above(Point at, int side) {
    return std::span(above_).subspan(at.x / 8, side / 8);
  }
  std::span<Neighbor> Left(Point at, int side) {
    return std::span(left_).subspan(at.y / 8 % 8, side / 8);
  }

  void PutPartition(Point at, int side) {  // NOLINT(misc-no-recursion)
    if (at.x >= padded_.width || at.y >= padded_.height) return;
    const Block& block = memory_.BlockAt(at);
    const int context = int{Above(at, 8)[0].side < side} + 2 * int{Left(at, 8)[0].side < side},
              half = side / 2;
    if (side == 8) {
      out_.Put(kPartitionNone, modes_.partition_8[context]);
      return PutBlock(at, block);
    }
    Cdf<10>& cdf = modes_.partition[side / 32][context];
    const bool has_rows = at.y + half < padded_.height, has_columns = at.x + half < padded_.width;
    if (has_rows && has_columns) {
      out_.Put(block.side == side ? kPartitionNone : kPartitionSplit, cdf);
    } else if (has_rows || has_columns) {
      // At the picture's edge, a split takes the probability of all that cut the same way.
      int split = 0;
      for (const int partition :
           has_columns ? std::array{2, 3, 4, 6, 7, 9} : std::array{1, 3, 4, 5, 6, 8})
        split += cdf.Of(partition);
      out_.PutBit(true, kCertain - split);
    }
    if (block.side == side) return PutBlock(at, block);
    for (int i = 0; i < 4; ++i) PutPartition({at.x + i % 2 * half, at.y + i / 2 * half}, half);
  }

  void PutBlock(Point at, const Block& block) {
    const std::span<Neighbor> above = Above(at, block.side), left = Left(at, block.side);
    Neighbor own = {block.side, kTables.mode_contexts[block.y_mode],
                    block.ends[0] + block.ends[1] + block.ends[2] == 0};
    out_.Put(own.skipped, modes_.skip[int{above[0].skipped} + int{left[0].skipped}]);
    if (at.x % kSuperblockPixels == 0 && at.y % kSuperblockPixels == 0) PutIndex(block.index);
    out_.Put(block.y_mode, modes_.y_mode[above[0].mode_context][left[0].mode_context]);
    PutAngle(block.y_mode, block);
    if (planes_ > 1) {
      out_.Put(block.uv_mode, modes_.uv_mode[block.y_mode]);
      if (block.uv_mode == kChromaFromLuma) PutAlphas(block.alphas[0], block.alphas[1]);
      PutAngle(block.uv_mode, block);
    }
    for (int plane = 0; plane < planes_ && !own.skipped; ++plane) {
      const int16_t* levels =
          memory_.levels() + block.first_levels[plane > 0] + (plane == 2 ? block.ends[1] : 0);
      const auto coded = [&](const Neighbor& other) { return other.coded[plane]; };
      const int side = plane == 0 ? block.side : block.side / 2;
      const int context = plane == 0
                              ? 0
                              : kFirstChromaContext + int{std::ranges::any_of(above, coded)} +
                                    int{std::ranges::any_of(left, coded)};
      own.coded[plane] = block.ends[plane] > 0;
      out_.Put(!own.coded[plane], levels_.all_zero[SizeClass(side)][context]);
      if (!own.coded[plane]) continue;
      if (plane == 0 && side < 32)
        out_.Put(block.transform_type, modes_.transform_type[SizeClass(side)][block.y_mode]);
      int signs = 0;
      for (size_t i = 0; i < above.size(); ++i)
        signs += above[i].dc_signs[plane] + left[i].dc_signs[plane];
      const std::span all(levels, block.ends[plane]);
      PutEnd(block.ends[plane], side, plane > 0);
      PutSizes(all, side, plane > 0);
      PutSigns(all, levels_.dc_sign[plane > 0][SignClass(signs)]);
      own.dc_signs[plane] = static_cast<int8_t>(std::clamp<int>(levels[0], -1, 1));
    }
    std::ranges::fill(above, own);
    std::ranges::fill(left, own);
  }

  void PutIndex(int index) {
    const int delta = (index - std::exchange(index_, index)) / (1 << kIndexDeltaBits),
              size = std::abs(delta);
    out_.Put(std::min(size, 3), modes_.delta_q);
    if (size >= 3) {
      const int bits = BitWidth(size - 1) - 1;
      out_.PutNumber(bits - 1, 3);
      out_.PutNumber(size - 1, bits);
    }
    if (size > 0) out_.PutBit(delta < 0);
  }

  void PutAngle(int mode, const Block& block) {
    if (IsDirectional(mode))
      out_.Put(block.angle_delta + kMaxAngleDelta, modes_.angle_delta[mode - kVertical]);
  }

  void PutAlphas(int u, int v) {
    out_.Put(CflSigns(u, v), modes_.cfl_signs);
    if (u != 0) out_.Put(std::abs(u) - 1, modes_.cfl_alpha[CflContext(u, v)]);
    if (v != 0) out_.Put(std::abs(v) - 1, modes_.cfl_alpha[CflContext(v, u)]);
  }

  void PutEnd(int end, int side, bool chroma) {
    const int rough = EndClass(end);
    LevelCdfs::WithEnds(levels_, side, chroma, [&](auto& cdf) { out_.Put(rough, cdf); });
    if (rough < 2) return;
    out_.Put((end - 1) >> (rough - 2) & 1, levels_.eob_extra[SizeClass(side)][chroma][rough - 2]);
    out_.PutNumber(end - 1, rough - 2);
  }

  // Up to 15, from the last level to the first.
  [[gnu::flatten]] void PutSizes(std::span<const int16_t> levels, int side, bool chroma) {
    const int size_class = SizeClass(side), pitch = side + 2, end = static_cast<int>(levels.size());
    const ScanPlace* scan = scans_ + SquaresBefore(side);
    std::fill_n(sizes_, pitch * pitch, 0);
    for (int i = end - 1; i >= 0; --i) {
      const int row = scan[i].row, column = scan[i].column;
      uint8_t* sizes = sizes_ + row * pitch + column;
      const int size = *sizes = std::min(std::abs(levels[i]), 15);
      if (i == end - 1) {
        out_.Put(std::min(size, 3) - 1,
                 levels_.last_base[size_class][chroma][LastContext(i, side * side)]);
      } else {
        out_.Put(std::min(size, 3),
                 levels_.base[size_class][chroma][BaseContext(sizes, pitch, row, column)]);
      }
      if (size < 3) continue;
      Cdf<4>& range = levels_.range[size_class][chroma][RangeContext(sizes, pitch, row, column)];
      for (int said = 3; said <= size && said < 15; said += 3)
        out_.Put(std::min(size - said, 3), range);
    }
  }

  // With what each size has past 15, as a Golomb code.
  [[gnu::flatten]] void PutSigns(std::span<const int16_t> levels, Cdf<2>& dc_sign) {
    int16_t nonzero[kAreaPixels * kAreaPixels];
    int count = 0;
    for (const int16_t level : levels) {
      nonzero[count] = level;
      count += int{level != 0};
    }
    for (int i = 0; i < count; ++i) {
      i == 0 && levels[0] != 0 ? out_.Put(nonzero[i] < 0, dc_sign) : out_.PutBit(nonzero[i] < 0);
      if (const int rest = std::abs(nonzero[i]) - 14; rest > 0)
        out_.PutNumber(rest, 2 * BitWidth(rest) - 1);
    }
  }

  const Memory memory_;
  const Extent padded_;
  const int planes_;
  const ScanPlace* const scans_;
  ModeCdfs modes_ = kDefaultModeCdfs;
  LevelCdfs levels_;
  int index_;  // the last superblock's quantiser
  std::vector<Neighbor> above_;
  Neighbor left_[8];
  uint8_t sizes_[34 * 34];
  SymbolWriter out_;
};

}  // namespace

std::string WriteTile(const Params& params, Point tile) {
  const Extent size = {params.geometry.tile.width * kSuperblockPixels,
                       params.geometry.tile.height * kSuperblockPixels};
  return TileWriter(params).Write(
      {tile.x * size.width, tile.y * size.height, size.width, size.height});
}

}  // namespace gridfill::av1
