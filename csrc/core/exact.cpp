#include "core/exact.hpp"

#include <array>
#include <atomic>
#include <bit>
#include <charconv>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "core/simd.hpp"

namespace sbmcert {
namespace {

// A magnitude, as mantissa·radix^exponent.
struct Split {
  uint64_t mantissa;
  int exponent;
};

// All that a double holds exactly.
constexpr auto kPowersOfTen = [] {
  std::array<double, 23> powers{1};
  for (size_t k = 1; k < powers.size(); ++k) powers[k] = 10 * powers[k - 1];
  return powers;
}();
constexpr uint64_t kTooLong = 1'000'000'000'000'000;

Split split_binary(double x) {
  const auto bits = std::bit_cast<uint64_t>(x);
  return {(bits & ((uint64_t{1} << 52) - 1)) | uint64_t{1} << 52, int(bits >> 52) - 1075};
}

Split shortest_decimal(double x) {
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
Split split_decimal(double x) {
  Split split{0, 0};
  // A quick way to most decimals: enough places for 14 or 15 digits, as log10(2) ≈ 1233/4096.
  const int places = 14 - ((split_binary(x).exponent + 53) * 1233 >> 12);
  if (x < 0x1p64 && x == std::rint(x)) {
    split.mantissa = static_cast<uint64_t>(x);
  } else if (const double power = kPowersOfTen[std::clamp(places, 0, 22)],
             whole = std::rint(x * power);
             whole < kTooLong && whole / power == x) {
    split = {static_cast<uint64_t>(whole), -std::clamp(places, 0, 22)};
  } else if (split = shortest_decimal(x); split.mantissa >= kTooLong) {
    return {0, 0};
  }
#pragma GCC unroll 5
  for (const int zeros : {16, 8, 4, 2, 1}) {
    const auto power = static_cast<uint64_t>(kPowersOfTen[zeros]);
    if (split.mantissa % power == 0) split = {split.mantissa / power, split.exponent + zeros};
  }
  return split;
}

// Adds less than 2^31 to each of three digits, so 2^32 terms cannot overflow one.
template <int kRadix>
void add(double x, const Grid& grid, int64_t* digits) {
  constexpr int kPlaces = kRadix == 2 ? 30 : 9;
  constexpr uint64_t kBase = kRadix == 2 ? 1 << 30 : 1'000'000'000;
  if (x == 0) return;
  const double size = std::abs(x);
  const Split split = kRadix == 10 ? split_decimal(size)
                      : grid.scale ? Split{uint64_t(int64_t(std::rint(size * grid.scale))), 0}
                                   : split_binary(size);
  const unsigned shift = split.exponent - grid.exponent, first = shift / kPlaces;
  if (split.mantissa == 0 || first + 3 > unsigned(grid.digits)) {
    throw std::invalid_argument("a number is not on its grid");
  }
  const uint64_t power =
      kRadix == 2 ? uint64_t{1} << shift % kPlaces : int64_t(kPowersOfTen[shift % kPlaces]);
  const uint64_t low = split.mantissa % kBase * power, high = split.mantissa / kBase * power;
  const int64_t sign = x < 0 ? -1 : 1;
  digits[first] += sign * int64_t(low % kBase);
  digits[first + 1] += sign * int64_t(low / kBase + high % kBase);
  digits[first + 2] += sign * int64_t(high / kBase);
}

// Calls body(add), where add(x, digits) adds one number to a sum.
template <class Body>
void with_adder(const Grid grid, Body&& body) {
  vectorized([&] {
    grid.radix == 2 ? body([&](double x, int64_t* digits) { add<2>(x, grid, digits); })
                    : body([&](double x, int64_t* digits) { add<10>(x, grid, digits); });
  });
}

uint64_t divisor_with(uint64_t divisor, uint64_t number) {
  return divisor == 1 || (divisor && number % divisor == 0) ? divisor : std::gcd(divisor, number);
}

}  // namespace

std::optional<Decimals> as_decimals(std::span<const double> values) {
  const Ranges chunks{std::ssize(values), 1 << 16};
  const Decimals nothing{1000, 0, false};
  const auto merge = [](Decimals& into, const Decimals& other) {
    into = {std::min(into.least_exponent, other.least_exponent),
            divisor_with(into.divisor, other.divisor), into.long_fraction || other.long_fraction};
  };
  std::vector<Decimals> parts(chunks.count(), nothing);
  std::atomic<bool> failed = false;
  chunks.run(8.0 * chunks.size, [&](int64_t chunk, int64_t begin, int64_t end) {
    parts[chunk] = vectorized([&] {
      Decimals part = nothing;
      for (int64_t at = begin; at < end && !failed; ++at) {
        if (values[at] == 0) continue;
        const auto [mantissa, exponent] = split_decimal(std::abs(values[at]));
        if (mantissa == 0) failed = true;
        merge(part, {exponent, mantissa, mantissa >= kTooLong / 1000 && exponent < -6});
      }
      return part;
    });
  });
  if (failed) return {};
  Decimals all = nothing;
  for (const Decimals& part : parts) merge(all, part);
  return all;
}

uint64_t common_divisor(std::span<const double> values, double scale, double slack) {
  const Ranges chunks{std::ssize(values), 1 << 14};
  std::vector<uint64_t> parts(chunks.count());
  std::atomic<bool> failed = false;
  chunks.run(chunks.size, [&](int64_t chunk, int64_t begin, int64_t end) {
    if (failed) return;
    vectorized([&] {
      int64_t misses = 0;
      for (const double x : values.subspan(begin, end - begin)) {
        const double whole = std::rint(x * scale);
        misses |= !(std::abs(whole / scale - x) <= slack * std::abs(x));
        misses |= !(std::abs(whole) < 0x1p53);
      }
      uint64_t divisor = 0;
      for (int64_t at = begin; at < end && divisor != 1 && !misses; ++at) {
        divisor = divisor_with(divisor, int64_t(std::abs(std::rint(values[at] * scale))));
      }
      parts[chunk] = divisor;
      if (misses) failed = true;
    });
  });
  return failed ? 0 : std::reduce(parts.begin(), parts.end(), uint64_t{0}, divisor_with);
}

std::vector<int64_t> exact_sums(std::span<const double> values, Labels group, Label groups,
                                const Grid& grid) {
  std::vector<int64_t> sums(size_t(groups) * grid.digits);
  with_adder(grid, [&](auto add_to) {
    for (size_t at = 0; at < values.size(); ++at) {
      add_to(values[at], &sums[size_t(group[at]) * grid.digits]);
    }
  });
  return sums;
}

std::vector<int64_t> exact_weights(const Graph& graph, Labels labels, const Grid& grid) {
  const int width = grid.digits;
  std::vector<std::vector<int64_t>> parts(graph.rows().count());
  graph.rows().run(2.0 * graph.entries(), [&](int64_t chunk, int64_t begin, int64_t end) {
    // Positive and negative edges between clusters, and then inside them.
    std::vector<int64_t> sums(4 * width);
    with_adder(grid, [&](auto add_to) {
      for (int64_t i = begin; i < end; ++i) {
        const Label own = labels[i];
        for (int64_t e = graph.offsets[i]; e < graph.offsets[i + 1]; ++e) {
          const Vertex j = graph.neighbours[e];
          if (j > i) break;
          const double weight = graph.weight(e);
          const bool inside = (labels[j] == own) & (own != kOutlier);
          add_to(weight, &sums[(2 * inside + (weight < 0)) * width]);
        }
      }
    });
    parts[chunk] = std::move(sums);
  });
  std::vector<int64_t> totals(3 * width);
  for (const auto& sums : parts) {
    for (int at = 0; at < 4 * width; ++at) {
      if (at >= 2 * width) totals[at % width] += sums[at];
      totals[width + at % (2 * width)] += sums[at];
    }
  }
  return totals;
}

}  // namespace sbmcert
