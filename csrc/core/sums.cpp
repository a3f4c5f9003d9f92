#include "core/sums.hpp"

#include "core/lanes.hpp"

namespace sbmcert {

Total careful_sum(std::span<const double> terms) {
  return vectorized([&] {
    Doubles sums{}, lost{}, magnitudes{};
    size_t at = 0;
    for (; at + kLanes <= terms.size(); at += kLanes) {
      const Doubles lanes = Doubles::load(&terms[at]);
      lost += add_exactly(sums, lanes);
      magnitudes += lanes.magnitudes();
    }
    CompensatedSum sum;
    double magnitude = 0;
    for (int lane = 0; lane < kLanes; ++lane) {
      sum += sums[lane], sum += lost[lane];
      magnitude += magnitudes[lane];
    }
    for (const double term : terms.subspan(at)) sum += term, magnitude += std::abs(term);
    return Total{sum.value(), magnitude};
  });
}

bool all_moderate(std::span<const double> values) {
  return vectorized([&] {
    int64_t broken = 0;
    for (const double value : values) broken |= !(std::abs(value) < 1e100);
    return !broken;
  });
}

}  // namespace sbmcert
