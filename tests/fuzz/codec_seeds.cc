// Writes the tests' sample files into a folder, for the fuzzer to start from.

#include <filesystem>
#include <fstream>
#include <iostream>
#include <numeric>
#include <vector>

#include "server/codec/codec.h"
#include "tests/codec/samples.h"

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: codec_seeds FOLDER\n";
    return 2;
  }
  std::vector<gridfill::Sample> samples = gridfill::Samples();
  for (const char* name : {"PNG", "WebP", "GIF", "AVIF"}) {
    const gridfill::ImageLayout layout = {9, 7, gridfill::PixelFormat::kRgba};
    std::vector<uint8_t> frames(3 * layout.size_bytes());
    std::iota(frames.begin(), frames.end(), 0);
    const gridfill::EncodeOptions options = {.format = gridfill::FindFormat(name).value(),
                                             .animation = {{10, 20, 30}}};
    const auto file = gridfill::Encode(layout, frames.data(), options, gridfill::Never);
    samples.push_back({std::string(name) + "-animated", std::string(file.value())});
  }
  for (const gridfill::Sample& sample : samples) {
    std::ofstream out(std::filesystem::path(argv[1]) / sample.name, std::ios::binary);
    if (!(out << sample.file << std::flush)) {
      std::cerr << "could not write " << sample.name << " into " << argv[1] << "\n";
      return 1;
    }
  }
  return 0;
}
