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

// Refuses a format that would lose the source's frames. Nothing for raw pixels. `source` is unset
// if the picture came as such. The result points into it.
absl::StatusOr<std::optional<EncodeOptions>> ChooseEncoding(const v1::Output& output,
                                                            const std::optional<FileInfo>& source);

// `layout` with the pixel format and depth that were asked for. Refuses those that the file, if
// there is one, cannot hold.
absl::StatusOr<ImageLayout> ChooseLayout(const v1::Output& output, ImageLayout layout,
                                         const std::optional<EncodeOptions>& options);

absl::StatusOr<KeptFields> ChooseKeptFields(const v1::Output& output);

v1::ImageFormat ToProto(FileFormat format);

}  // namespace gridfill
