// Reads an Output message: how a result is to be saved.
#pragma once

#include <optional>

#include "absl/status/statusor.h"
#include "gridfill/v1/gridfill.pb.h"
#include "server/codec/codec.h"
#include "server/codec/keep.h"

namespace gridfill {

// False if the result is raw pixels.
bool IsFile(const v1::Output& output, const std::optional<FileInfo>& source);

// Refuses a format that would lose the source's frames or its HDR. Nothing for raw pixels. `source`
// is unset if the picture came as such. The result points into it.
absl::StatusOr<std::optional<EncodeOptions>> ChooseEncoding(const v1::Output& output,
                                                            const std::optional<FileInfo>& source);

absl::StatusOr<KeptFields> ChooseKeptFields(const v1::Output& output);

v1::ImageFormat ToProto(FileFormat format);

}  // namespace gridfill
