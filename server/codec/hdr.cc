#include "server/codec/hdr.h"

#include <algorithm>
#include <cmath>

namespace gridfill::codec {
namespace {

constexpr double kPaperWhiteNits = 203;

constexpr int kPqTransfer = 16;
constexpr double kPqPeak = 10000 / kPaperWhiteNits;
constexpr double kM1 = 2610.0 / 16384, kM2 = 2523.0 / 32;
constexpr double kC1 = 3424.0 / 4096, kC2 = 2413.0 / 128, kC3 = 2392.0 / 128;

// HLG is taken for a screen of 1,000 nits, whose gamma is applied to each channel alone.
constexpr double kHlgPeak = 1000 / kPaperWhiteNits, kHlgGamma = 1.2;
constexpr double kA = 0.17883277, kB = 0.28466892, kC = 0.55991073;

double Light(Cicp hdr, double signal) {
  if (hdr.transfer == kPqTransfer) {
    const double root = std::pow(signal, 1 / kM2);
    return kPqPeak * std::pow(std::max(root - kC1, 0.0) / (kC2 - kC3 * root), 1 / kM1);
  }
  const double scene =
      signal <= 0.5 ? signal * signal / 3 : (std::exp((signal - kC) / kA) + kB) / 12;
  return kHlgPeak * std::pow(scene, kHlgGamma);
}

}  // namespace

double HdrSignal(Cicp hdr, double light) {
  if (hdr.transfer == kPqTransfer) {
    const double power = std::pow(light / kPqPeak, kM1);
    return std::pow((kC1 + kC2 * power) / (1 + kC3 * power), kM2);
  }
  const double scene = std::pow(light / kHlgPeak, 1 / kHlgGamma);
  return scene <= 1.0 / 12 ? std::sqrt(3 * scene) : kA * std::log(12 * scene - kB) + kC;
}

double ToneMappedLight(Cicp hdr, double signal) {
  constexpr double kKnee = 0.5;
  const double light = Light(hdr, signal);
  if (light <= kKnee) return light;
  const double excess = (light - kKnee) / (1 - kKnee);
  return kKnee + (1 - kKnee) * excess / (1 + excess);
}

}  // namespace gridfill::codec
