#include "core/exact.hpp"

#include <atomic>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "core/decimal.hpp"
#include "core/simd.hpp"

namespace sbmcert {
namespace {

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

// The sums of `exact_weights` along whole rows, four entries at a time, for a binary grid of three
// digits. A weight is then a whole number of under 84 bits times a power of two. It is cut into
// three doubles of 28 bits, and `kMostNarrow` of those add up with no rounding.
constexpr int64_t kMostNarrow = 1 << 24;

void add_narrow(const Graph& graph, Labels labels, int64_t begin, int64_t end, const Grid grid,
                __int128_t* totals) {
  using Quad = Vector<double, 4>;
  const double scale = grid.scale ? grid.scale : std::ldexp(1.0, -grid.exponent);
  // Adding this rounds a number to a multiple of 1.
  constexpr double kRounder = 0x1.8p52;
  Quad sums[3][3] = {};
  for (int64_t i = begin; i < end; ++i) {
    const Label own = labels[i] == kOutlier ? kOutlier - 1 : labels[i];
    const int64_t stop = graph.offsets[i + 1];
    for (int64_t e = graph.offsets[i]; e < stop; e += 4) {
      Quad weight, label;
      for (int k = 0; k < 4; ++k) {
        const int64_t at = std::min(e + k, stop - 1);
        weight[k] = graph.weights[at], label[k] = labels[graph.neighbours[at]];
      }
      weight = Quad{0, 1, 2, 3} < double(stop - e) ? weight * scale : Quad{};
      Quad rest = weight;
      for (int place = 2; place >= 0; --place) {
        const double rounder = kRounder * double(int64_t{1} << 28 * place);
        const Quad part = (rest + rounder) - rounder;
        rest -= part;
        sums[0][place] += label == double(own) ? part : Quad{};
        sums[1][place] += weight > 0 ? part : Quad{};
        sums[2][place] += weight < 0 ? part : Quad{};
      }
    }
  }
  for (int at = 0; at < 9; ++at) {
    const Quad sum = sums[at / 3][at % 3];
    const int shift = 28 * (at % 3);
    const auto whole = int64_t(std::ldexp(sum[0] + sum[1] + sum[2] + sum[3], -shift));
    totals[at / 3] += whole * (__int128_t{1} << shift);
  }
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
    std::vector<int64_t> sums(3 * width);
    const int64_t entries = graph.offsets[end] - graph.offsets[begin];
    if (grid.radix == 2 && width == 3 && graph.weighted() && entries < kMostNarrow) {
      __int128_t totals[3] = {};
      vectorized([&] { add_narrow(graph, labels, begin, end, grid, totals); });
      for (int at = 0; at < 9; ++at) {
        const __int128_t above = totals[at / 3] >> 30 * (at % 3);
        sums[at] = int64_t(at % 3 < 2 ? above & ((1 << 30) - 1) : above);
      }
    } else {
      with_adder(grid, [&](auto add_to) {
        for (int64_t i = begin; i < end; ++i) {
          graph.for_each_neighbour(i, [&](Vertex j, double weight) {
            if (labels[j] == labels[i] && labels[i] != kOutlier) add_to(weight, &sums[0]);
            add_to(weight, &sums[(1 + (weight < 0)) * width]);
          });
        }
      });
    }
    parts[chunk] = std::move(sums);
  });
  std::vector<int64_t> totals(3 * width);
  for (const auto& sums : parts) std::ranges::transform(totals, sums, totals.begin(), std::plus());
  return totals;
}

}  // namespace sbmcert
