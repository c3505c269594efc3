// How each result is saved.
#pragma once

#include <optional>

#include "absl/status/statusor.h"
#include "gridfill/v1/gridfill.pb.h"
#include "server/codec/codec.h"

namespace gridfill {

// Nothing for raw pixels. `source` is unset if the picture came as such. The result points into it.
absl::StatusOr<std::optional<EncodeOptions>> ChooseEncoding(const v1::Output& output,
                                                            const std::optional<FileInfo>& source);

// For a format that can be written.
v1::ImageFormat ToProto(FileFormat format);

}  // namespace gridfill
