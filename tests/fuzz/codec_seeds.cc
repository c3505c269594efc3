// Writes the tests' sample files into a folder, for the fuzzer to start from.

#include <filesystem>
#include <fstream>
#include <iostream>

#include "tests/codec/samples.h"

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: codec_seeds FOLDER\n";
    return 2;
  }
  for (const gridfill::Sample& sample : gridfill::Samples()) {
    std::ofstream out(std::filesystem::path(argv[1]) / sample.name, std::ios::binary);
    if (!(out << sample.file << std::flush)) {
      std::cerr << "could not write " << sample.name << " into " << argv[1] << "\n";
      return 1;
    }
  }
  return 0;
}
