#include "bounds/separate.hpp"

#include <array>
#include <cmath>

#include "bounds/rows.hpp"
#include "core/random.hpp"

namespace sbmcert {
namespace {

constexpr int64_t kTableEntries = 4'000'000;
constexpr int64_t kNeighboursTried = 64;

std::vector<Cut> joined(const std::vector<std::vector<Cut>>& parts) {
  std::vector<Cut> all;
  for (const auto& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

// The violations of the four triangles on (i, j, k), from Y's entries.
struct Base {
  float ij, ii, jj, pigeonhole_limit;

  template <class Number>
  std::array<Number, 4> violations(Number ik, Number jk, Number kk) const {
    return {ij + ik - jk - ii, ij + jk - ik - jj, ik + jk - ij - kk,
            -ij - ik - jk - pigeonhole_limit};
  }

  template <class Number>
  Number worst(Number ik, Number jk, Number kk) const {
    const auto [a, b, c, d] = violations(ik, jk, kk);
    const Number first = a > b ? a : b, second = c > d ? c : d;
    return first > second ? first : second;
  }
};

}  // namespace

std::vector<Cut> violated_triangles(const Graph& graph, Vectors v, std::span<const Vertex> first,
                                    std::span<const Vertex> second, bool two_sided,
                                    double least_violation, uint64_t seed) {
  const int64_t width = (std::min(v.n, std::max<int64_t>(kTableEntries / v.n, 8)) + 7) / 8 * 8;
  std::vector<Vertex> thirds(width);
  Random sampler(seed);
  for (int64_t t = 0; t < width; ++t) thirds[t] = width >= v.n ? t % v.n : sampler.below(v.n);
  const auto entry = [&](int64_t i, int64_t j) { return float(dot(v.row(i), v.row(j), v.rank)); };
  Buffer<float> table(v.n * width), norms(width);
  for (int64_t t = 0; t < width; ++t) norms[t] = entry(thirds[t], thirds[t]);
  Ranges{v.n, 64}.run(2.0 * table.size(), [&](int64_t, int64_t begin, int64_t end) {
    vectorized([&] {
      for (int64_t i = begin; i < end; ++i) {
        for (int64_t t = 0; t < width; ++t) table[i * width + t] = entry(i, thirds[t]);
      }
    });
  });

  const Ranges bases{std::ssize(first), 1024};
  std::vector<std::vector<Cut>> parts(bases.count());
  bases.run(bases.size * (50 + 0.3 * width), [&](int64_t chunk, int64_t begin, int64_t end) {
    Random random(seed, chunk + 1);
    vectorized([&] {
      for (int64_t b = begin; b < end; ++b) {
        const Vertex i = first[b], j = second[b];
        const Base base{entry(i, j), entry(i, i), entry(j, j), two_sided ? 1.0f : 1e9f};
        const float *of_i = &table[i * width], *of_j = &table[j * width];
        const auto eight = [&](int64_t t) {
          const auto load = [&](const float* from) { return Lanes<float>::load(from + t).part[0]; };
          return base.worst(load(of_i), load(of_j), load(norms.data()));
        };
        auto greatest = eight(0);
        for (int64_t t = 8; t < width; t += 8) {
          const auto worst = eight(t);
          greatest = worst > greatest ? worst : greatest;
        }
        float best = least_violation;
        for (int lane = 0; lane < 8; ++lane) best = std::max(best, greatest[lane]);

        // Taking any that is nearly the worst spreads the cuts over many third vertices.
        Vertex k = -1;
        const float good = std::max<float>(0.9f * best, least_violation);
        for (int64_t tried = 0, t = random.below(width / 8) * 8;
             best > least_violation && tried < width && k < 0; tried += 8) {
          const auto worst = eight(t);
          for (int lane = 0, turn = random.below(8); lane < 8; ++lane) {
            if (worst[(lane + turn) % 8] >= good) k = thirds[t + (lane + turn) % 8];
          }
          t = t + 8 < width ? t + 8 : 0;
        }
        for (const Vertex end_of_base : {i, j}) {
          const int64_t start = graph.offsets[end_of_base];
          const int64_t degree = width >= v.n ? 0 : graph.offsets[end_of_base + 1] - start;
          for (int64_t t = 0; t < std::min(degree, kNeighboursTried); ++t) {
            const Vertex near =
                graph.neighbours[start + (degree > kNeighboursTried ? random.below(degree) : t)];
            const float worst = base.worst(entry(i, near), entry(j, near), entry(near, near));
            if (worst > best) best = worst, k = near;
          }
        }
        if (k < 0) continue;

        const auto all = base.violations(entry(i, k), entry(j, k), entry(k, k));
        const int64_t which = std::ranges::max_element(all) - all.begin();
        std::array<Vertex, 3> at = {i, j, k};
        if (which < 3) std::swap(at[1], at[which]);
        if (which == 3) std::ranges::sort(at);
        if (at[0] > at[2]) std::swap(at[0], at[2]);
        const CutKind kind = which < 3 ? CutKind::kTransitive : CutKind::kPigeonhole;
        parts[chunk].push_back({kind, at[0], at[1], at[2], all[which]});
      }
    });
  });
  return joined(parts);
}

std::vector<Cut> low_entries(Vectors v, double ceiling, double floor, int64_t most, uint64_t seed) {
  // A first look at random pairs tells what share of all pairs to visit.
  constexpr int kProbes = 4096;
  Random probe(seed);
  double low = 1;
  for (int t = 0; t < kProbes && v.n * v.n > 2 * most; ++t) {
    low += dot(v.row(probe.below(v.n)), v.row(probe.below(v.n)), v.rank) < ceiling;
  }
  const double pairs = 0.5 * v.n * v.n;
  const auto stride = int64_t(std::ceil(std::max(low / kProbes * pairs / most, pairs / 2e8)));
  const Ranges rows{v.n, 64};
  std::vector<std::vector<Cut>> parts(rows.count());
  rows.run(3 * pairs / stride, [&](int64_t chunk, int64_t begin, int64_t end) {
    Random random(seed, chunk + 1);
    vectorized([&] {
      for (Vertex i = begin; i < end; ++i) {
        for (int64_t j = i + 1 + random.below(stride); j < v.n; j += stride) {
          const double value = dot(v.row(i), v.row(j), v.rank);
          if (value < ceiling) {
            parts[chunk].push_back({CutKind::kFloor, i, Vertex(j), Vertex(j), floor - value});
          }
        }
      }
    });
  });
  return joined(parts);
}

}  // namespace sbmcert
