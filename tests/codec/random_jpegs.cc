#include "tests/codec/random_jpegs.h"

#include <algorithm>
#include <utility>
#include <vector>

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

// At most 18: the DCs together or apart, and up to two bands of each component, each in up to two
// scans. They come in any order that the standard allows.
std::vector<jpeg_scan_info> RandomScans(int components, std::mt19937& random) {
  const auto between = [&](int least, int most) { return Between(least, most, random); };
  std::vector<jpeg_scan_info> scans;
  std::vector<jpeg_scan_info> bands;
  for (int c = 0; c < components;) {
    const int count = between(1, components - c);
    scans.push_back({count, {c, c + 1, c + 2}, 0, 0, 0, between(0, 1)});
    c += count;
  }
  for (int c = 0; c < components; ++c) {
    const int split = std::min(between(1, 80), 63);
    bands.push_back({1, {c}, 1, split, 0, between(0, 1)});
    if (split < 63) bands.push_back({1, {c}, split + 1, 63, 0, between(0, 1)});
  }
  std::ranges::shuffle(bands, random);
  scans.insert(scans.end(), bands.begin(), bands.end());
  bands = scans;
  std::ranges::shuffle(bands, random);
  for (jpeg_scan_info band : bands) {
    band.Ah = std::exchange(band.Al, 0);
    if (band.Ah > 0) scans.push_back(band);
  }
  return scans;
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

std::string RandomJpeg(int most_side, std::mt19937& random, bool progressive) {
  const auto between = [&](int least, int most) { return Between(least, most, random); };
  const auto side = [&] { return between(1, between(0, 3) == 0 ? 6 : most_side); };
  const ImageLayout layout = {side(), side(),
                              between(0, 4) == 0 ? PixelFormat::kGray : PixelFormat::kRgb};
  std::vector<jpeg_scan_info> scans;
  return WriteJpeg(RandomPicture(layout, random), [&](jpeg_compress_struct& codec) {
    jpeg_set_quality(&codec, between(1, 100), TRUE);
    codec.comp_info[0].h_samp_factor = between(1, 2);
    codec.comp_info[0].v_samp_factor = between(1, 2);
    codec.optimize_coding = between(0, 1);
    codec.restart_interval = between(0, 1) * between(1, between(1, 40));
    if (codec.num_components == 3 && between(0, 3) == 0) VaryTables(codec, between(0, 1) == 0);
    if (!progressive) return;
    if (between(0, 1) == 0) return jpeg_simple_progression(&codec);
    scans = RandomScans(codec.num_components, random);
    codec.scan_info = scans.data();
    codec.num_scans = static_cast<int>(scans.size());
  });
}

std::string Mutated(std::string jpeg, std::mt19937& random) {
  const auto between = [&](int least, int most) { return Between(least, most, random); };
  const int first = between(0, 4) == 0 ? 3 : static_cast<int>(jpeg.find("\xFF\xDA"));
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
