// Sums whose rounding error does not grow with the number of terms.
#pragma once

#include <cmath>
#include <span>

namespace sbmcert {

inline constexpr double kRoundoff = 0x1p-53;

// Knuth's error-free addition: returns the rounding error of `sum += term`.
template <class Number>
Number add_exactly(Number& sum, Number term) {
  const Number before = sum;
  sum += term;
  const Number taken = sum - before;
  return (before - (sum - taken)) + (term - taken);
}

// Sum2 of Ogita, Rump and Oishi: off by at most u|sum| + (nu)^2 times the sum of magnitudes.
class CompensatedSum {
 public:
  void operator+=(double term) { lost_ += add_exactly(sum_, term); }
  double value() const { return sum_ + lost_; }

 private:
  double sum_ = 0, lost_ = 0;
};

struct Total {
  double sum, magnitude;  // of the terms, compensated, and of their absolute values
};
Total careful_sum(std::span<const double> terms);

// Whether every value is finite, and small enough that a product of three is too.
bool all_moderate(std::span<const double> values);

}  // namespace sbmcert
