// Seeded JPEGs of every kind that the GPU decodes, and damage to do to them.
#pragma once

#include <random>
#include <string>

#include "tests/codec/writers.h"

namespace gridfill {

// Flat, noisy, smooth, or patches of all three.
Picture RandomPicture(const ImageLayout& layout, std::mt19937& random);

// Of any sampling, quality, tables and restart interval, with sides up to `most_side`.
// A progressive one has libjpeg's usual scans, or random ones.
std::string RandomJpeg(int most_side, std::mt19937& random, bool progressive = false);

// With a few bytes changed, added or dropped, mostly in its scan.
std::string Mutated(std::string jpeg, std::mt19937& random);

}  // namespace gridfill
