#include "tests/codec/random_jpegs.h"

#include <algorithm>

namespace gridfill {
namespace {

int Between(int least, int most, std::mt19937& random) {
  return std::uniform_int_distribution(least, most)(random);
}

// Gives the red chroma tables of its own, or all components the luma's.
void VaryTables(jpeg_compress_struct& codec, bool shared) {
  if (shared) {
    for (int c = 1; c < 3; ++c) codec.comp_info[c].dc_tbl_no = codec.comp_info[c].ac_tbl_no = 0;
    return;
  }
  unsigned int divisors[DCTSIZE2];
  std::ranges::fill(divisors, 7);
  jpeg_add_quant_table(&codec, 3, divisors, 100, TRUE);
  codec.comp_info[2].quant_tbl_no = 3;
  codec.dc_huff_tbl_ptrs[2] = jpeg_alloc_huff_table(reinterpret_cast<j_common_ptr>(&codec));
  codec.ac_huff_tbl_ptrs[3] = jpeg_alloc_huff_table(reinterpret_cast<j_common_ptr>(&codec));
  codec.comp_info[2].dc_tbl_no = 2;
  codec.comp_info[2].ac_tbl_no = 3;
  codec.optimize_coding = TRUE;
}

}  // namespace

Picture RandomPicture(const ImageLayout& layout, std::mt19937& random) {
  const int kind = Between(0, 3, random);
  const int full = layout.sample_bytes == 1 ? 255 : 65535;
  const int level = Between(0, full, random);
  Picture picture = {layout};
  for (int y = 0; y < layout.height; ++y) {
    for (int x = 0; x < layout.width; ++x) {
      const int local = kind == 3 ? (x / 37 + y / 29) % 3 : kind;
      for (int c = 0; c < layout.channels(); ++c) {
        const int ramp = (x * (c + 1) + y) * (full / 255) + static_cast<int>(random() % 9);
        picture.samples.push_back((local == 0   ? level + 40 * c
                                   : local == 1 ? static_cast<int>(random() >> 8)
                                                : ramp) &
                                  full);
      }
    }
  }
  return picture;
}

std::string RandomJpeg(int most_side, std::mt19937& random) {
  const auto between = [&](int least, int most) { return Between(least, most, random); };
  const auto side = [&] { return between(1, between(0, 3) == 0 ? 6 : most_side); };
  const ImageLayout layout = {side(), side(),
                              between(0, 4) == 0 ? PixelFormat::kGray : PixelFormat::kRgb};
  return WriteJpeg(RandomPicture(layout, random), [&](jpeg_compress_struct& codec) {
    jpeg_set_quality(&codec, between(1, 100), TRUE);
    codec.comp_info[0].h_samp_factor = between(1, 2);
    codec.comp_info[0].v_samp_factor = between(1, 2);
    codec.optimize_coding = between(0, 1);
    codec.restart_interval = between(0, 1) * between(1, between(1, 40));
    if (codec.num_components == 3 && between(0, 3) == 0) VaryTables(codec, between(0, 1) == 0);
  });
}

std::string Mutated(std::string jpeg, std::mt19937& random) {
  const auto between = [&](int least, int most) { return Between(least, most, random); };
  const int first = between(0, 4) == 0 ? 3 : static_cast<int>(jpeg.rfind("\xFF\xDA"));
  for (int count = between(1, 3); count > 0 && std::ssize(jpeg) > first; --count) {
    const int at = between(first, static_cast<int>(jpeg.size()) - 1);
    const std::string marker = {'\xFF', static_cast<char>(between(0xCF, 0xD9))};
    switch (between(0, 7)) {
      case 0:
        jpeg.erase(at, between(1, 9));
        break;
      case 1:
        jpeg.insert(at, marker);
        break;
      case 2:
        jpeg.insert(at, between(1, 40), between(0, 1) == 0 ? '\0' : '\xFF');
        break;
      case 3:
        jpeg.resize(std::max<size_t>(at, jpeg.size() - between(1, 4)));
        break;
      default:
        jpeg[at] = static_cast<char>(jpeg[at] ^ 1 << between(0, 7));
    }
  }
  return jpeg;
}

}  // namespace gridfill
