// SplitMix64 (Steele, Lea and Flood). Streams are keyed, so work can be split among threads freely.
#pragma once

#include <cstdint>

namespace sbmcert {

inline uint64_t mix(uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

class Random {
 public:
  explicit Random(uint64_t seed, uint64_t stream = 0) : state_(mix(mix(seed + kGamma) + stream)) {}

  uint64_t bits() { return mix(state_ += kGamma); }
  // Uniform on [0, 1).
  double uniform() { return static_cast<double>(bits() >> 11) * 0x1p-53; }
  // Uniform on 0..bound-1.
  int64_t below(int64_t bound) {
    return static_cast<int64_t>((static_cast<__uint128_t>(bits()) * bound) >> 64);
  }

 private:
  static constexpr uint64_t kGamma = 0x9e3779b97f4a7c15;
  uint64_t state_;
};

}  // namespace sbmcert
