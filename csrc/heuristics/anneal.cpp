#include "heuristics/anneal.hpp"

#include "heuristics/border.hpp"

namespace sbmcert {

void anneal(Assignment& assignment, double heat, int sweeps, Random& random,
            const Deadline& deadline) {
  constexpr double kLastHeat = 0.08;
  const Graph& graph = assignment.graph();
  const Label groups = assignment.groups();
  if (groups < 2) return;
  double pull = 0;
  for (Vertex i = 0; i < graph.n; ++i) {
    double square = 0;
    graph.for_each_neighbour(i, [&](Vertex, double weight) { square += weight * weight; });
    pull += std::sqrt(square) / graph.n;
  }
  for (int sweep = 0; sweep < sweeps && !deadline.passed(); ++sweep) {
    const double temperature = pull * std::lerp(heat, kLastHeat, double(sweep) / sweeps);
    for (Vertex i = 0; i < graph.n; ++i) {
      const uint64_t bits = random.bits();
      auto to = static_cast<Label>((bits >> 32) * (groups - 1) >> 32);
      to += to >= assignment.group(i);
      if (!assignment.fits(i, to)) continue;
      const Move move = assignment.move_to(i, to);
      if (-move.gain < temperature * kAllowances[bits % kAllowances.size()]) assignment.apply(move);
    }
  }
}

}  // namespace sbmcert
