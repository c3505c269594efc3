// Writes small JPEGs of every kind that the GPU decodes into the folder that it is given.

#include <filesystem>
#include <fstream>

#include "tests/codec/random_jpegs.h"

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  for (int seed = 0; seed < 100; ++seed) {
    std::mt19937 random(seed);
    std::ofstream(std::filesystem::path(argv[1]) / std::to_string(seed), std::ios::binary)
        << gridfill::RandomJpeg(48, random, /*progressive=*/seed % 2 == 0);
  }
}
