// The GPU's JPEG codec, run on the host: the kernels' own plain functions, called one thread after
// the other. Each buffer is an allocation of its own and starts full of junk, so that a sanitizer
// sees its ends.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "server/codec/codec.h"

namespace gridfill {

// These two give nothing where the GPU would leave the file to the host. `info` is from Probe.
std::optional<std::vector<uint8_t>> ModelDecode(std::string_view file, const FileInfo& info);
// The file with all its units carried over.
std::optional<std::string> ModelCarry(std::string_view file, const FileInfo& info);

std::string ModelEncode(const ImageLayout& layout, const uint8_t* pixels,
                        const EncodeOptions& options);

}  // namespace gridfill
