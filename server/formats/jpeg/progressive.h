// Lays out a progressive JPEG for the GPU's decoder.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/strings/cord.h"
#include "kernels/jpeg/tables.h"

namespace gridfill::codec {

// JpegDetails::unusual, for a file that is unusual in no other way.
inline constexpr std::string_view kProgressive = "progressive";

// One thread walks a scan, and the files of a batch wait for the longest. These bound that wait.
inline constexpr size_t kMaxProgressiveBytes = 2 << 20;
inline constexpr int kMaxProgressiveEntries = 1 << 22;  // blocks, counted once for each scan

struct ProgressiveJpeg {
  JpegFrame frame;
  Quantization quantization;
  absl::Cord bytes;  // a ProgressiveHeader, and what follows it
  int entry_count = 0;
};

// Returns nothing if anything about it is out of the ordinary,
// such as a missing scan or junk between its parts; libjpeg-turbo then decodes or refuses it.
std::optional<ProgressiveJpeg> LayOutProgressive(std::string_view file);

}  // namespace gridfill::codec
