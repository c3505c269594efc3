#include "tests/codec/jxl_writer.h"

#include <jxl/encode_cxx.h>

#include <cstdlib>

#include "server/codec/byte_order.h"

namespace gridfill {
namespace {

void Require(JxlEncoderStatus status) {
  if (status != JXL_ENC_SUCCESS) std::abort();
}

void Describe(const ImageLayout& layout, bool animated, const JxlOptions& options,
              JxlEncoder* encoder) {
  JxlBasicInfo info;
  JxlEncoderInitBasicInfo(&info);
  info.xsize = layout.width;
  info.ysize = layout.height;
  info.bits_per_sample = 8 * layout.sample_bytes;
  info.num_color_channels = layout.channels() >= 3 ? 3 : 1;
  info.num_extra_channels = layout.has_alpha();
  info.alpha_bits = layout.has_alpha() ? info.bits_per_sample : 0;
  info.uses_original_profile = options.lossless;
  info.orientation = static_cast<JxlOrientation>(options.orientation);
  info.have_animation = animated;
  info.animation = {.tps_numerator = 100, .tps_denominator = 1};
  Require(JxlEncoderSetBasicInfo(encoder, &info));
  JxlColorEncoding colors;
  JxlColorEncodingSetToSRGB(&colors, layout.channels() < 3);
  if (options.pq) colors.transfer_function = JXL_TRANSFER_FUNCTION_PQ;
  const std::string_view profile = options.profile;
  Require(profile.empty()
              ? JxlEncoderSetColorEncoding(encoder, &colors)
              : JxlEncoderSetICCProfile(encoder, codec::Unsigned(profile), profile.size()));
}

}  // namespace

std::string WriteJxl(std::span<const Picture> frames, const JxlOptions& options) {
  const JxlEncoderPtr encoder = JxlEncoderMake(nullptr);
  const ImageLayout& layout = frames[0].layout;
  Describe(layout, frames.size() > 1, options, encoder.get());
  if (!options.exif.empty()) {
    const std::string box = std::string(4, '\0').append(options.exif);
    Require(JxlEncoderUseBoxes(encoder.get()));
    Require(JxlEncoderAddBox(encoder.get(), "Exif", codec::Unsigned(box), box.size(), JXL_TRUE));
  }
  JxlEncoderFrameSettings* settings = JxlEncoderFrameSettingsCreate(encoder.get(), nullptr);
  Require(JxlEncoderSetFrameLossless(settings, options.lossless));
  Require(JxlEncoderFrameSettingsSetOption(settings, JXL_ENC_FRAME_SETTING_EFFORT, 3));
  JxlFrameHeader header;
  JxlEncoderInitFrameHeader(&header);
  header.duration = frames.size() > 1 ? 4 : 0;
  Require(JxlEncoderSetFrameHeader(settings, &header));
  const JxlPixelFormat format = {static_cast<uint32_t>(layout.channels()),
                                 layout.sample_bytes == 1 ? JXL_TYPE_UINT8 : JXL_TYPE_UINT16,
                                 JXL_LITTLE_ENDIAN, 0};
  for (const Picture& frame : frames)
    Require(JxlEncoderAddImageFrame(settings, &format, frame.Bytes().data(), layout.size_bytes()));
  JxlEncoderCloseInput(encoder.get());
  std::string file(2 * frames.size() * layout.size_bytes() + (64 << 10), '\0');
  auto* end = reinterpret_cast<uint8_t*>(file.data());
  size_t spare_bytes = file.size();
  Require(JxlEncoderProcessOutput(encoder.get(), &end, &spare_bytes));
  return file.substr(0, file.size() - spare_bytes);
}

}  // namespace gridfill
