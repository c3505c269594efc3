#include "server/formats/jpeg/progressive.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>
#include <numeric>
#include <string>
#include <vector>

#include "kernels/jpeg/decode/symbols.h"
#include "kernels/jpeg/progressive/scans.h"
#include "server/codec/byte_order.h"
#include "server/formats/jpeg/plain.h"
#include "server/formats/jpeg/reader.h"

namespace gridfill::codec {
namespace {

enum Marker : uint8_t {
  kHuffmanTables = 0xC4,
  kRestart0 = JPEG_RST0,
  kStartOfScan = 0xDA,
  kRestartInterval = 0xDD,
};

// Every function returns false for a file that is out of the ordinary.
class Layout {
 public:
  Layout(std::string_view file, const jpeg_decompress_struct& header)
      : rest_(file.substr(2)), result_{FrameOf(header), QuantizationOf(header)} {
    for (int c = 0; c < header.num_components; ++c) {
      ids_ += static_cast<char>(header.comp_info[c].component_id);
      lowest_bits_[c].fill(kUnseen);
    }
    data_.reserve(file.size());
  }

  std::optional<ProgressiveJpeg> Run() && {
    while (Big16(rest_, 0) != (0xFF00 | JPEG_EOI)) {
      if (!ReadSegment()) return std::nullopt;
    }
    // libjpeg smooths a picture whose last bits are missing.
    const auto whole = [](const auto& bits) {
      return std::ranges::count(bits, 0) == kBlockSamples;
    };
    if (!std::ranges::all_of(lowest_bits_, whole)) return std::nullopt;
    ShareOutScans();
    file_->scaling = BlockScaling::Of(result_.quantization);
    file_->word_count = CeilDiv(static_cast<int>(data_.size()), 4);
    data_.resize(size_t{4} * (file_->word_count + kSpareScanWords));
    // BitReader takes words whose highest byte comes first.
    for (auto word = data_.begin(); word != data_.end(); word += 4) std::reverse(word, word + 4);
    result_.bytes.Append(View(file_.get(), sizeof *file_));
    result_.bytes.Append(std::move(data_));
    result_.bytes.Append(View(interval_ends_.data(), sizeof(int) * interval_ends_.size()));
    return std::move(result_);
  }

 private:
  static constexpr int kUnseen = -1;

  const JpegFrame& frame() const { return result_.frame; }

  bool ReadSegment() {
    const uint32_t marker = Byte(rest_, 1);
    const size_t length_bytes = Big16(rest_, 2);
    const bool has_length =
        marker >= 0xC0 && marker != 0xFF && (marker < kRestart0 || marker >= kStartOfScan);
    if (Byte(rest_, 0) != 0xFF || !has_length || length_bytes < 2 ||
        length_bytes + 2 > rest_.size()) {
      return false;
    }
    const std::string_view body = rest_.substr(4, length_bytes - 2);
    rest_.remove_prefix(2 + length_bytes);
    if (marker == kHuffmanTables) return ReadTables(body);
    if (marker == kStartOfScan) return ReadScan(body);
    if (marker == kRestartInterval) {
      restart_units_ = static_cast<int>(Big16(body, 0));
      return body.size() == 2;
    }
    // libjpeg has read the rest of what comes before the first scan.
    return file_->scan_count == 0 || marker / 16 == JPEG_APP0 / 16 || marker == JPEG_COM;
  }

  bool ReadTables(std::string_view body) {
    while (!body.empty()) {
      const uint32_t ac = Byte(body, 0) / 16;
      const uint32_t slot = Byte(body, 0) % 16;
      HuffmanTable table = {};
      for (int i = 0; i < 16; ++i) table.counts[i] = Byte(body, 1 + i);
      const size_t count = std::accumulate(table.counts.begin(), table.counts.end(), 0);
      if (ac > 1 || slot >= NUM_HUFF_TBLS || count > 256 || 17 + count > body.size()) return false;
      std::copy_n(Unsigned(body) + 17, count, table.symbols.begin());
      slots_[ac][slot] = table;
      body.remove_prefix(17 + count);
    }
    return true;
  }

  bool ReadScan(std::string_view body) {
    const int count = static_cast<int>(Byte(body, 0));
    const size_t component = ids_.find(static_cast<char>(Byte(body, 1)));
    if (count == 0 || std::ssize(body) != 4 + 2 * count || component == std::string::npos ||
        component + count > ids_.size() || file_->scan_count == kMaxProgressiveScans) {
      return false;
    }
    const std::string_view band = body.substr(1 + 2 * count);
    const int earlier_shift = static_cast<int>(Byte(band, 2) / 16);
    ProgressiveScan& scan = file_->scans[file_->scan_count++];
    scan = {.first = static_cast<int>(Byte(band, 0)),
            .last = static_cast<int>(Byte(band, 1)),
            .shift = static_cast<int>(Byte(band, 2) % 16),
            .refines = earlier_shift > 0,
            .table = table_count_};
    if (scan.first > scan.last || scan.last >= kBlockSamples || scan.shift > 13 ||
        (scan.is_dc() ? scan.last > 0 : count > 1) ||
        (scan.refines && earlier_shift != scan.shift + 1)) {
      return false;
    }
    for (int i = 0; i < count; ++i) {
      const size_t nth = component + i;
      if (ids_.find(body[1 + 2 * i]) != nth || !AddBand(scan, lowest_bits_[nth]) ||
          !AddTable(scan, Byte(body, 2 + 2 * i))) {
        return false;
      }
    }
    PlaceBlocks(static_cast<int>(component), count, scan);
    return result_.entry_count <= kMaxProgressiveEntries && Unstuff(scan);
  }

  static bool AddBand(const ProgressiveScan& scan, std::array<int, kBlockSamples>& lowest_bits) {
    for (int k = scan.first; k <= scan.last; ++k) {
      if (lowest_bits[k] != (scan.refines ? scan.shift + 1 : kUnseen)) return false;
      lowest_bits[k] = scan.shift;
    }
    return lowest_bits[0] != kUnseen;
  }

  bool AddTable(const ProgressiveScan& scan, uint32_t choices) {
    if (scan.is_dc() && scan.refines) return true;  // it has plain bits
    const uint32_t slot = scan.is_dc() ? choices / 16 : choices % 16;
    if (slot >= NUM_HUFF_TBLS || table_count_ == kMaxProgressiveTables) return false;
    const std::optional<HuffmanTable>& table = slots_[scan.is_dc() ? 0 : 1][slot];
    if (!table || !IsValid(*table, scan.is_dc())) return false;
    for (int start = 0; start < 256; ++start) {
      const auto [length, symbol] = SearchCode(*table, start << 8);
      file_->short_codes.entries[table_count_][start] = length <= 8 ? 256 * length + symbol : 0;
    }
    file_->tables[table_count_++] = *table;
    return true;
  }

  void PlaceBlocks(int component, int count, ProgressiveScan& scan) {
    const int luma = frame().luma_blocks();
    const auto [width, height] = frame().size;
    scan.by_rows = component == 0 && count == 1;
    scan.units = scan.by_rows ? CeilDiv(width, kBlockSide) * CeilDiv(height, kBlockSide)
                              : frame().unit_count();
    scan.first_place = component == 0 ? 0 : luma + component - 1;
    scan.places = component == 0 && count > 1 ? luma + count - 1 : count;
    scan.interval_units = restart_units_ > 0 ? restart_units_ : scan.units;
    scan.first_entry = result_.entry_count;
    scan.first_mask = scan.first_place * frame().unit_count();
    scan.lag_steps = scan.is_dc() ? 0 : ac_scans_[component]++;
    result_.entry_count += scan.units * scan.places;
    file_->step_count = std::max(file_->step_count, kScanParts + scan.lag_steps);
  }

  // Takes the scan's coded data, without its stuffed bytes and restart markers.
  bool Unstuff(ProgressiveScan& scan) {
    const auto position = [&] { return 8 * static_cast<int>(data_.size()); };
    scan.position = position();
    scan.first_interval = static_cast<int>(interval_ends_.size());
    const int intervals = CeilDiv(scan.units, scan.interval_units);
    for (int interval = 0; interval < intervals;) {
      const size_t at = rest_.find('\xFF');
      if (at == std::string_view::npos || at + 1 == rest_.size()) return false;
      const uint32_t code = Byte(rest_, at + 1);
      data_ += rest_.substr(0, code == 0 ? at + 1 : at);
      if (code != 0) interval_ends_.push_back(position());
      const bool ends = code != 0 && ++interval == intervals;
      if (code != 0 && !ends && code != kRestart0 + (interval - 1U) % 8) return false;
      rest_.remove_prefix(ends ? at : at + 2);
    }
    // Passing a block takes about as long as reading a byte.
    work_.push_back((position() - scan.position) / 8 + scan.units * scan.places / 2);
    return true;
  }

  // The longest scan that is left goes to the walker that has the least.
  void ShareOutScans() {
    std::array<int, kScanWalkers> loads = {};
    for (int i = 0; i < file_->scan_count; ++i) {
      const auto longest = std::ranges::max_element(work_);
      const auto idlest = std::ranges::min_element(loads);
      file_->scans[longest - work_.begin()].walker = static_cast<int>(idlest - loads.begin());
      *idlest += std::exchange(*longest, -1);
    }
  }

  std::string_view rest_;
  ProgressiveJpeg result_;
  const std::unique_ptr<ProgressiveHeader> file_ = std::make_unique<ProgressiveHeader>();
  std::string ids_;  // a byte for each component
  std::optional<HuffmanTable> slots_[2][NUM_HUFF_TBLS];
  int table_count_ = 0;
  int restart_units_ = 0;
  // For each coefficient of each component: the lowest bit that has been given.
  std::array<std::array<int, kBlockSamples>, kMaxComponents> lowest_bits_ = {};
  std::array<int, kMaxComponents> ac_scans_ = {};
  std::string data_;
  std::vector<int> interval_ends_;
  std::vector<int> work_;  // for each scan
};

}  // namespace

std::optional<ProgressiveJpeg> LayOutProgressive(std::string_view file) {
  JpegReader reader(file, Never);
  if (file.size() > kMaxProgressiveBytes || !reader.ReadHeader(INT64_MAX).ok() ||
      WhyUnusual(*reader.get()) != kProgressive) {
    return std::nullopt;
  }
  return Layout(file, *reader.get()).Run();
}

}  // namespace gridfill::codec
