#include "server/formats/jpeg/from_coefficients.h"

#include <utility>

#include "server/formats/jpeg/encode.h"
#include "server/formats/jpeg/preserve.h"
#include "server/formats/jpeg/reader.h"
#include "server/formats/jpeg/segments.h"

namespace gridfill::codec {
namespace {

Extent SamplingOf(const JpegFrame& frame, int component) {
  return component == 0 ? frame.sampling : Extent{1, 1};
}

// Fills a row of a component's blocks, which are all 0.
void FillRow(const JpegFrame& frame, const Coefficients& from, int component, int y, JBLOCK* row) {
  const auto [across, down] = SamplingOf(frame, component);
  const int first_place = component == 0 ? y % down * across : frame.luma_blocks() + component - 1;
  for (int x = 0; x < frame.units().width * across; ++x) {
    const int block =
        frame.UnitNumber({x / across, y / down}) * frame.unit_blocks() + first_place + x % across;
    for (uint64_t left = from.NonzeroAcs(block) | 1; left != 0; left &= left - 1) {
      const int k = LowestSetBit(left);
      row[x][FromZigzag(k)] = static_cast<JCOEF>(from.At(block, k));
    }
  }
}

}  // namespace

absl::StatusOr<absl::Cord> CodeLikeSource(const JpegFrame& frame, const Coefficients& coefficients,
                                          const EncodeOptions& options, ShouldStop should_stop) {
  JpegReader source(options.source_file, should_stop);
  RETURN_IF_ERROR(source.ReadHeader(INT64_MAX));
  JpegDestination destination;
  JpegWriter writer(should_stop);
  const auto common = reinterpret_cast<j_common_ptr>(writer.get());
  RETURN_IF_ERROR(writer.Run([&] {
    StartWriter(writer, source.layout().WithSize(frame.size), destination);
    CopyCoding(*source.get(), *writer.get());
#if JPEG_LIB_VERSION >= 70
    jpeg_calc_jpeg_dimensions(writer.get());
#endif
    jvirt_barray_ptr arrays[kMaxComponents];
    for (int c = 0; c < frame.components; ++c) {
      const auto [across, down] = SamplingOf(frame, c);
      arrays[c] = writer->mem->request_virt_barray(common, JPOOL_IMAGE, /*pre_zero=*/TRUE,
                                                   frame.units().width * across,
                                                   frame.units().height * down, down);
    }
    // This gives the arrays their memory. They are read only when the file is finished.
    jpeg_write_coefficients(writer.get(), arrays);
    for (int c = 0; c < frame.components; ++c) {
      for (int y = 0; y < frame.units().height * SamplingOf(frame, c).height; ++y) {
        FillRow(frame, coefficients, c, y,
                *writer->mem->access_virt_barray(common, arrays[c], y, 1, /*writable=*/TRUE));
      }
    }
    jpeg_finish_compress(writer.get());
  }));
  return WithMetadata(std::move(destination).Finish(), options);
}

}  // namespace gridfill::codec
