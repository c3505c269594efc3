#include "tests/support/png_model.h"

#include <cstring>
#include <vector>

#include "kernels/png/filter.h"
#include "kernels/png/matches.h"
#include "kernels/png/write.h"
#include "server/codec/byte_order.h"
#include "server/formats/png/gpu/encode.h"

namespace gridfill {
namespace {

void FindHints(const DeflateParams& p, int span) {
  MatchTables tables = {};
  const int first = span * kSpanBytes;
  const int end = std::min(first + kSpanBytes, p.size_bytes());
  for (int step = std::max(first - kWindowBytes, 0); step < end; step += kStepBytes) {
    const int step_end = std::min(step + kStepBytes, end);
    for (int at = step; at >= first && at < step_end; ++at) {
      p.hints[at] = MatchFinder(p, at).Hint(tables);
    }
    for (int at = step; at < step_end; ++at) {
      MatchFinder(p, at).Enter(tables, [](int& entry, int place) { entry = place; });
    }
  }
}

void ParseChunk(const DeflateParams& p, int number) {
  DeflateChunk& chunk = p.chunks[number] = {};
  const int first = number * kChunkPieces;
  CodeMaker maker = {};
  for (int symbol = 0; symbol < kDeflateSymbols; ++symbol) maker.Clear(symbol);
  for (int piece = first; piece < first + kChunkPieces; ++piece) {
    ParsePiece(p, piece);
    ForEachDeflateSymbol(p, piece, [&](DeflateSymbol next) { ++maker.counts[next.symbol]; });
    chunk.sums = chunk.sums + SumPiece(p, piece);
  }
  for (int symbol = 0; symbol < kDeflateSymbols; ++symbol) maker.Rank(symbol);
  for (const bool distances : {false, true}) maker.MakeCodes(distances);
  chunk.codes = maker.made;
  int bits = 0;
  for (int nth = 0; nth < kChunkPieces; ++nth) {
    bits += CountBits([&](auto put) { PutPiece(p, chunk.codes, first + nth, put); });
    chunk.piece_ends[nth] = bits;
  }
  chunk.header_bits = HeaderBits(chunk.codes);
  chunk.size_words = ChunkWords(chunk.codes, chunk.header_bits + bits);
}

}  // namespace

std::string ModelEncodePng(const ImageLayout& layout, const uint8_t* pixels) {
  std::vector<uint8_t> image(layout.padded_bytes(), 0xA5);
  DeflateParams p = {layout.ViewAt(image.data()), layout.blue_first()};
  for (int y = 0; y < layout.height; ++y) {
    std::memcpy(p.input.Row(y), pixels + y * layout.row_bytes(), layout.row_bytes());
  }
  std::vector<uint8_t> stream(p.hints_at(), 0xA5);
  std::vector<uint16_t> hints(p.size_bytes(), 0xA5A5);
  std::vector<DeflateChunk> chunks(p.chunk_count());
  p.stream = stream.data();
  p.hints = hints.data();
  p.chunks = chunks.data();

  for (int y = 0; y < layout.height; ++y) {
    const RowFilterer row(p, y);
    row.Write(row.Measure(0, 1), 0, 1);
  }
  for (int span = 0; span < CeilDiv(p.size_bytes(), kSpanBytes); ++span) FindHints(p, span);
  std::vector<uint32_t> output(p.output_words());
  int written_words = 1;
  AdlerSums sums;
  for (int number = 0; const DeflateChunk& chunk : chunks) {
    ParseChunk(p, number);
    for (int nth = 0; nth < kChunkPieces; ++nth) {
      WritePiece(p, chunk.codes, number, nth,
                 [&](int word, uint32_t bits) { output.at(written_words + word) |= bits; });
    }
    written_words += chunk.size_words;
    sums = sums + chunk.sums;
    ++number;
  }
  output[0] = Adler32(p, sums);
  const absl::Cord deflated(codec::View(output.data(), sizeof(uint32_t) * written_words));
  return std::string(FinishPng(layout, deflated, {}).value());
}

}  // namespace gridfill
