// Writes small inputs for png_fuzzer into the folder that it is given.

#include <filesystem>
#include <fstream>

#include "tests/codec/random_jpegs.h"
#include "tests/codec/random_pngs.h"

int main(int argc, char** argv) {
  using namespace gridfill;
  if (argc != 2) return 2;
  for (int seed = 0; seed < 100; ++seed) {
    std::mt19937 random(seed);
    const ImageLayout layout = {1 + seed % 23, 1 + seed % 41, static_cast<PixelFormat>(seed % 4)};
    const std::string stream =
        RandomStream(FilteredRows(RandomPicture(layout, random), random), 1 + seed % 3, random);
    std::ofstream(std::filesystem::path(argv[1]) / std::to_string(seed), std::ios::binary)
        << Big(1, {layout.width - 1, layout.height - 1, seed % 4})
        << stream.substr(2, stream.size() - 6);
  }
}
