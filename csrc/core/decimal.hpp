// Weights as people type them, and their sums, so that 0.1 + 0.2 is 0.3.
//
// A double with at most 15 significant digits stands for that decimal, and any other that is whole
// and below 2^64 for itself.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <span>

namespace sbmcert {

// A magnitude, as mantissa·radix^exponent.
struct Split {
  uint64_t mantissa;
  int exponent;
};

// All that a double holds exactly.
inline constexpr auto kPowersOfTen = [] {
  std::array<double, 23> powers{1};
  for (size_t k = 1; k < powers.size(); ++k) powers[k] = 10 * powers[k - 1];
  return powers;
}();
inline constexpr uint64_t kTooLong = 1'000'000'000'000'000;

inline Split split_binary(double x) {
  const auto bits = std::bit_cast<uint64_t>(x);
  return {(bits & ((uint64_t{1} << 52) - 1)) | uint64_t{1} << 52, int(bits >> 52) - 1075};
}

inline Split shortest_decimal(double x) {
  char text[32];
  const char* end = std::to_chars(text, text + sizeof text, x, std::chars_format::scientific).ptr;
  Split split{0, 1};
  const char* at = text;
  for (; *at != 'e'; ++at) {
    if (*at != '.') split.mantissa = 10 * split.mantissa + (*at - '0'), --split.exponent;
  }
  int exponent = 0;
  std::from_chars(at + 2, end, exponent);
  split.exponent += at[1] == '-' ? -exponent : exponent;
  return split;
}

// The mantissa is 0 if x, which is positive, stands for no decimal.
inline Split split_decimal(double x) {
  Split split{0, 0};
  // A quick way to most decimals: enough places for 14 or 15 digits, as log10(2) ≈ 1233/4096.
  const int places = 14 - ((split_binary(x).exponent + 53) * 1233 >> 12);
  const double power = kPowersOfTen[std::clamp(places, 0, 22)], whole = std::rint(x * power);
  if (whole < kTooLong && whole / power == x) {
    split = {static_cast<uint64_t>(whole), -std::clamp(places, 0, 22)};
  } else if (split = shortest_decimal(x); split.mantissa >= kTooLong) {
    if (x >= 0x1p64 || x != std::rint(x)) return {0, 0};
    split = {static_cast<uint64_t>(x), 0};
  }
#pragma GCC unroll 5
  for (const int zeros : {16, 8, 4, 2, 1}) {
    const auto round = static_cast<uint64_t>(kPowersOfTen[zeros]);
    if (split.mantissa % round == 0) split = {split.mantissa / round, split.exponent + zeros};
  }
  return split;
}

// digits * 10^exponent
struct Decimal {
  __extension__ using Digits = __int128;
  // Another digit, or another term, still fits in 127 bits.
  static constexpr Digits kRoom = Digits{1} << 122;

  Digits digits = 0;
  int exponent = 0;

  static std::optional<Decimal> of(double value) {
    if (value == 0) return Decimal{};
    const auto [mantissa, exponent] = split_decimal(std::abs(value));
    if (mantissa == 0) return {};
    return Decimal{value < 0 ? -Digits{mantissa} : Digits{mantissa}, exponent};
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
  bool is_rounded = false;      // whether no double stands for the result
  bool is_whole = false;        // whether all terms are whole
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
  if (!fits) return {{}, true, whole};
  if (count > 1) sum.divide(count);
  const double value = sum.nearest_double();
  if (!std::isfinite(value) || (-Decimal::Digits{kTooLong} < sum.digits && sum.digits < kTooLong)) {
    return {value, false, whole};
  }
  auto error = Decimal::of(-value);
  if (!error && value == std::rint(value) && std::abs(value) < 0x1p122) {
    error = {static_cast<Decimal::Digits>(-value), 0};
  }
  return {value, !error || !error->add(sum) || error->digits != 0, whole};
}

}  // namespace sbmcert
