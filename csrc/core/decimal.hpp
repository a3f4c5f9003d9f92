// Sums of weights as people type them, so that 0.1 + 0.2 is 0.3.
//
// A whole double below 2^64 stands for itself, and any other with at most 15 significant digits
// for that decimal.
#pragma once

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <span>

namespace sbmcert {

// digits * 10^exponent
struct Decimal {
  __extension__ using Digits = __int128;
  // Another digit, or another term, still fits in 127 bits.
  static constexpr Digits kRoom = Digits{1} << 122;

  Digits digits = 0;
  int exponent = 0;

  static std::optional<Decimal> of(double value) {
    if (value == std::rint(value) && std::abs(value) < 0x1p64) {
      const Digits whole = static_cast<uint64_t>(std::abs(value));
      return Decimal{value < 0 ? -whole : whole, 0};
    }
    char text[32] = {};
    std::to_chars(text, text + 31, std::abs(value), std::chars_format::scientific);
    int64_t digits = 0;
    int count = 0;
    const char* at = text;
    for (; *at != 'e'; ++at) {
      if (*at != '.') digits = 10 * digits + (*at - '0'), ++count;
    }
    if (count > 15) return {};
    return Decimal{value < 0 ? -digits : digits, std::atoi(at + 1) - count + 1};
  }

  bool has_room() const { return -kRoom < digits && digits < kRoom; }

  // False if the sum has too many digits.
  bool add(Decimal other) {
    if (other.digits == 0) return true;
    if (digits == 0) exponent = other.exponent;
    for (; exponent > other.exponent && has_room(); --exponent) digits *= 10;
    for (; other.exponent > exponent && other.has_room(); --other.exponent) other.digits *= 10;
    if (!has_room() || !other.has_room()) return false;
    digits += other.digits;
    return true;
  }

  // Exact if the quotient ends within 27 digits.
  void divide(int64_t count) {
    for (; digits % count != 0 && has_room(); --exponent) digits *= 10;
    digits /= count;
  }

  double nearest_double() const {
    Digits rest = digits < 0 ? -digits : digits;
    if (rest < Digits{1} << 53 && -22 <= exponent && exponent <= 0) {
      double power = 1;  // Both sides of the division are exact, so it rounds once.
      for (int k = exponent; k < 0; ++k) power *= 10;
      return static_cast<int64_t>(digits) / power;
    }
    char text[64] = {}, *start = text + 48;
    *start = 'e';
    std::to_chars(start + 1, text + 63, exponent);
    do *--start = static_cast<char>('0' + rest % 10);
    while (rest /= 10);
    return std::strtod(start, nullptr) * (digits < 0 ? -1 : 1);
  }
};

struct DecimalSum {
  std::optional<double> value;  // none unless all terms are decimals of comparable size
  bool is_rounded = false;      // whether all terms are whole, and no double stands for the result
};

// The sum of `terms`, divided by `count`.
inline DecimalSum decimal_sum(std::span<const double> terms, int64_t count) {
  Decimal sum;
  bool fits = true, whole = true;
  for (const double term : terms) {
    const auto decimal = Decimal::of(term);
    if (!decimal) return {};
    whole &= decimal->exponent >= 0;
    fits = fits && sum.add(*decimal);
  }
  if (!fits) return {{}, whole};
  if (count > 1) sum.divide(count);
  const double value = sum.nearest_double();
  if (!whole || std::abs(value) < 0x1p52 || !std::isfinite(value)) return {value};
  auto error = Decimal::of(-value);
  if (!error && std::abs(value) < 0x1p122) error = {static_cast<Decimal::Digits>(-value), 0};
  return {value, !error || !error->add(sum) || error->digits != 0};
}

}  // namespace sbmcert
