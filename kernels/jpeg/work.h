// Prepares a JPEG's scan for the check that scan_walk.h describes.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "kernels/grid/variant.h"
#include "kernels/jpeg/scan.h"
#include "kernels/jpeg/scan_walk.h"

namespace gridfill {

class ScanCheck {
 public:
  // Nothing if the scan is plainly not whole, or is of a kind that the check does not cover.
  static std::optional<ScanCheck> Prepare(std::string_view file, const JpegScan& scan);

  // What the kernel reads.
  std::string_view input() const {
    return {reinterpret_cast<const char*>(input_.get()), 4 * input_words_};
  }
  const uint16_t* codes() const { return reinterpret_cast<const uint16_t*>(codes_->data()); }

  // For a copy of input() at `input`.
  ScanParams Params(const void* input, uint8_t* whole) const;
  WorkItem Work(const void* input, uint8_t* whole) const;

 private:
  ScanCheck() = default;

  std::unique_ptr<uint32_t[]> input_;  // the intervals' ends, then the data
  size_t input_words_ = 0;
  std::shared_ptr<const std::vector<uint32_t>> codes_;
  ScanParams params_ = {};
};

const Variant& ScanCheckVariant();

}  // namespace gridfill
