#include "tests/support/jpeg_model.h"

#include <cstring>
#include <memory>

#include "kernels/jpeg/decode/blocks.h"
#include "kernels/jpeg/decode/to_rgb.h"
#include "kernels/jpeg/decode/unstuff.h"
#include "kernels/jpeg/decode/walk.h"
#include "kernels/jpeg/encode/best_table.h"
#include "kernels/jpeg/encode/block_coder.h"
#include "kernels/jpeg/encode/from_pixels.h"
#include "kernels/jpeg/encode/quantize.h"
#include "kernels/jpeg/progressive/walk.h"
#include "server/formats/jpeg/decode.h"
#include "server/formats/jpeg/defaults.h"
#include "server/formats/jpeg/from_coefficients.h"
#include "server/formats/jpeg/progressive.h"
#include "server/formats/jpeg/segments.h"

namespace gridfill {
namespace {

class Memory {
 public:
  template <typename Element = uint8_t>
  Element* Take(int64_t count) {
    return reinterpret_cast<Element*>(buffers_.emplace_back(count * sizeof(Element), 0xA5).data());
  }

 private:
  std::vector<std::vector<uint8_t>> buffers_;
};

IndexParams PlaceIndex(std::string_view data, const JpegScan& scan, Memory& memory) {
  const IndexLayout layout(scan, std::ssize(data));
  uint8_t* input = memory.Take(PitchBytes(std::ssize(data)));
  std::memcpy(input, data.data(), data.size());
  IndexParams p = layout.ParamsAt(input, memory.Take(layout.index_bytes()),
                                  memory.Take(layout.scratch_bytes()));
  const int64_t words = reinterpret_cast<uint32_t*>(p.index.blocks) - p.index.words;
  p.index.words = memory.Take<uint32_t>(words);
  p.index.blocks = memory.Take<BlockStart>(scan.frame.blocks());
  p.interval_ends = memory.Take<int>(p.interval_count());
  p.slices = memory.Take<Slice>(int64_t{p.segment_count()} * kSegmentSlices);
  return p;
}

void SettleSlices(const IndexParams& p, const ScanWalker& walker) {
  for (int slice = 0; slice < walker.slice_count(); ++slice) {
    p.slices[slice] =
        walker.Walk(slice, slice % kSegmentSlices == 0 ? WalkState() : p.slices[slice - 1].end);
  }
  // From the last segment back, so that each sees its neighbour as the pass before left it.
  for (int pass = 0; pass < kSettlePasses; ++pass) {
    for (int segment = CeilDiv(walker.slice_count(), kSegmentSlices) - 1; segment > 0; --segment) {
      walker.Rewalk(segment, p.slices[segment * kSegmentSlices - 1].end);
    }
  }
  for (int slice = 1; slice < walker.slice_count(); ++slice) {
    p.slices[slice].blocks += p.slices[slice - 1].blocks;
  }
}

// Returns the report. As on the GPU, the later stages run whatever it says.
uint64_t BuildIndex(const IndexParams& p, const JpegTables& tables) {
  PrepareTables(tables, *p.index.tables, 0, 1);
  uint64_t report = 0;
  ScanCount before;
  for (int first = 0; first < p.chunk_count() * kChunkBytes; first += kUnstuffBytes) {
    report |= UnstuffScanBytes(p, first, before, [&](int offset, int byte) {
      reinterpret_cast<uint8_t*>(p.index.words)[InWordOrder(offset)] = byte;
    });
    before = before + CountScanBytes(p, first);
  }
  const ScanWalker walker(p, p.index.words, p.index.tables->lookup);
  SettleSlices(p, walker);
  for (int slice = 0; slice < walker.slice_count(); ++slice) report |= walker.Index(slice);
  DcSums sums;
  for (int unit = 0; unit < p.index.frame.unit_count(); ++unit) {
    const DcSums own = AddUnitDcs<false>(p, unit, {});
    AddUnitDcs<true>(p, unit, sums);
    sums = sums + own;
  }
  return report;
}

std::string Coded(const JpegFrame& frame, const Coefficients& coefficients,
                  const Quantization& quantization, bool optimized) {
  EncoderHuffmanTables tables = codec::DefaultHuffmanTables();
  std::vector<uint32_t> counts(kAllSymbols);
  for (int block = 0; block < frame.blocks(); ++block) {
    ForEachSymbol(frame, coefficients, block,
                  [&](int symbol, uint32_t, int) { ++counts.at(symbol); });
  }
  CodeBook book = {};
  for (int i = 0; i < kEncoderTables; ++i) {
    TableScratch scratch;
    if (optimized) tables[i] = BestTable(&counts[int64_t{i} * kTableSymbols], scratch);
    book.Enter(i, tables[i]);
  }
  constexpr int kDraftWords = 4;  // few, so that many blocks outgrow their drafts
  std::vector<uint32_t> drafts(int64_t{kDraftWords} * RoundUp(frame.blocks(), kDraftGroup), ~0U);
  const BlockCoder coder(frame, coefficients, book, drafts.data(), kDraftWords);
  std::vector<int> block_bits(frame.blocks());
  for (int block = 0; block < frame.blocks(); ++block) block_bits[block] = coder.Draft(block);
  std::vector<uint32_t> words;
  int64_t position = 0;
  for (int block = 0; block < frame.blocks(); ++block) {
    const int bits = block_bits[block];
    words.resize(CeilDiv<int64_t>(position + bits, 32));
    coder.Place(block, bits, position, /*last=*/block == frame.blocks() - 1,
                [&](int index, uint32_t word) { words.at(index) |= word; });
    position += bits;
  }
  std::string scan;
  for (int i = 0; i < CeilDiv<int64_t>(position, 8); ++i) {
    scan += reinterpret_cast<const char*>(words.data())[InWordOrder(i)];
    if (scan.back() == '\xFF') scan += '\0';
  }
  return std::string(codec::AroundScan(frame, quantization, tables, absl::Cord(scan)));
}

// Nothing if a block fails.
template <typename Source>
std::optional<std::vector<uint8_t>> Pixels(const Source& source, const BlockScaling& scaling) {
  Memory memory;
  const JpegFrame& frame = source.frame();
  uint8_t* planes = memory.Take(frame.PlanesBytes(frame.components));
  BlockBuffer buffer;
  bool good = true;
  for (int block = 0; block < frame.blocks(); ++block) {
    const int unit = block / frame.unit_blocks();
    good &= DecodeBlock(source, scaling, {unit % frame.units().width, unit / frame.units().width},
                        block % frame.unit_blocks(), buffer, planes);
  }
  ImageView image = frame.Plane(planes, 0);
  if (frame.components == 3) {
    const ImageLayout layout = {image.width, image.height, PixelFormat::kRgb};
    image = layout.ViewAt(memory.Take(layout.padded_bytes()));
    for (int y = 0; y < image.height; ++y) {
      for (int x = 0; x < image.width; x += 16) PlanesToRgb(frame, planes, {x, y}, image);
    }
  }
  std::vector<uint8_t> pixels;
  for (int y = 0; y < image.height; ++y) {
    pixels.insert(pixels.end(), image.Row(y), image.Row(y) + image.row_bytes());
  }
  return good ? std::optional(std::move(pixels)) : std::nullopt;
}

template <typename Source>
bool CarryAll(const Source& source, const Coefficients& to) {
  BlockBuffer buffer;
  bool good = true;
  for (int block = 0; block < source.frame().blocks(); ++block) {
    good &= CarryBlock(source, block, buffer, to);
  }
  return good;
}

// Returns whether the index is proved. A step's scans go from the last back, so that none can lean
// on what another does in the same step.
bool WalkScans(const codec::ProgressiveJpeg& file, Memory& memory, ProgressiveIndex& index) {
  index = {file.frame, reinterpret_cast<ProgressiveHeader*>(memory.Take(file.bytes.size())),
           memory.Take<uint64_t>(file.frame.blocks()), memory.Take<int>(file.entry_count)};
  std::ranges::copy(file.bytes.Chars(), reinterpret_cast<char*>(index.file));
  const ProgressiveHeader& header = *index.file;
  std::vector<ScanProgress> progress(header.scan_count);
  for (int step = 0; step < header.step_count; ++step) {
    for (int i = header.scan_count - 1; i >= 0; --i) {
      PartWalker(index, header.short_codes, header.scans[i], progress[i]).Step(step);
    }
  }
  return std::ranges::none_of(progress, &ScanProgress::faulty);
}

}  // namespace

std::optional<std::vector<uint8_t>> ModelDecode(std::string_view file, const FileInfo& info) {
  Memory memory;
  bool good = false;
  std::optional<std::vector<uint8_t>> pixels;
  if (const auto& scan = codec::JpegDetailsOf(info).scan; scan && std::ssize(file) > scan->begin) {
    const IndexParams p = PlaceIndex(file.substr(scan->begin), *scan, memory);
    good = BuildIndex(p, scan->tables) == kScanWhole;
    pixels = Pixels(BaselineBlocks{p.index, p.index.tables->lookup}, p.index.tables->scaling);
  } else if (const auto laid_out = codec::LayOutProgressive(file)) {
    ProgressiveIndex index;
    good = WalkScans(*laid_out, memory, index);
    pixels = Pixels(ProgressiveBlocks{index}, index.file->scaling);
  }
  return good ? pixels : std::nullopt;
}

std::optional<std::string> ModelCarry(std::string_view file, const FileInfo& info) {
  Memory memory;
  const auto room = [&](const JpegFrame& frame) {
    return Coefficients(frame, memory.Take(Coefficients::SizeBytes(frame)));
  };
  const auto too_coarse = [](const auto& table) { return std::ranges::max(table) > kMaxDivisor; };
  if (const auto& scan = codec::JpegDetailsOf(info).scan; scan && std::ssize(file) > scan->begin) {
    const IndexParams p = PlaceIndex(file.substr(scan->begin), *scan, memory);
    const Coefficients coefficients = room(scan->frame);
    const Quantization& quantization = scan->tables.quantization;
    bool good = BuildIndex(p, scan->tables) == kScanWhole;
    good &= CarryAll(BaselineBlocks{p.index, p.index.tables->lookup}, coefficients);
    std::string coded = Coded(scan->frame, coefficients, quantization, /*optimized=*/true);
    if (good && std::ranges::none_of(quantization, too_coarse)) return coded;
  } else if (const auto laid_out = codec::LayOutProgressive(file)) {
    ProgressiveIndex index;
    const Coefficients coefficients = room(laid_out->frame);
    bool good = WalkScans(*laid_out, memory, index);
    good &= CarryAll(ProgressiveBlocks{index}, coefficients);
    if (!good || std::ranges::any_of(laid_out->quantization, too_coarse)) return std::nullopt;
    return std::string(
        codec::CodeLikeSource(laid_out->frame, coefficients, {.source_file = file}, [] {
          return false;
        }).value());
  }
  return std::nullopt;
}

std::string ModelEncode(const ImageLayout& layout, const uint8_t* pixels,
                        const EncodeOptions& options) {
  Memory memory;
  const ImageView image = layout.ViewAt(memory.Take(layout.padded_bytes()));
  for (int y = 0; y < layout.height; ++y) {
    std::memcpy(image.Row(y), pixels + y * layout.row_bytes(), layout.row_bytes());
  }
  const JpegFrame frame = layout.channels() < 3
                              ? JpegFrame{layout.size()}
                              : JpegFrame{layout.size(), options.chroma_sampling, 3};
  uint8_t* planes = memory.Take(frame.PlanesBytes(frame.components));
  for (int y = 0; y < frame.PlaneSize(1).height; ++y) {
    for (int x = 0; x < layout.width; x += 16) {
      PixelsToPlanes(image, layout.blue_first(), frame, x, y, planes);
    }
  }
  const Quantization& quantization = codec::DefaultQuantization(options.quality);
  const Reciprocals reciprocals = Reciprocals::Of(quantization);
  const Coefficients coefficients(frame, memory.Take(Coefficients::SizeBytes(frame)));
  for (int block = 0; block < frame.blocks(); ++block) {
    TransformBlock(frame, planes, reciprocals, block, coefficients);
  }
  return Coded(frame, coefficients, quantization, options.small);
}

}  // namespace gridfill
