#include "heuristics/coarsening.hpp"

#include <bit>

#include "heuristics/order.hpp"

namespace sbmcert {

Labelling gather_neighbours(Level level, Labels fences, double most_mass, Random& random) {
  const Graph& graph = level.graph;
  Labelling block = singletons(graph.n);
  std::vector<double> mass(level.masses.begin(), level.masses.end());
  std::vector<char> joined(graph.n);
  Vertex blocks = graph.n;
  const auto may_join = [&](Vertex i, Label other) {
    return mass[i] + mass[other] <= most_mass && (fences.empty() || fences[i] == fences[other]);
  };
  const auto join = [&](Vertex i, Label other) {
    block[i] = other;
    mass[other] += mass[i];
    joined[i] = joined[other] = true;
    --blocks;
  };
  // Keeps vertices of no mass from drawing in all their neighbours.
  const double least_mass = 1e-3 * most_mass;
  in_random_order(graph.n, random, [&](Vertex i) {
    if (joined[i]) return;
    Label best = -1;
    double best_rating = 0;
    uint64_t bits = random.bits();
    graph.for_each_neighbour(i, [&](Vertex j, double weight) {
      const Label other = block[j];
      const double jitter = 1 + 0.1 / 256 * ((bits = std::rotr(bits, 7)) % 256);
      const double rating =
          may_join(i, other) * jitter * weight * weight / (mass[other] + least_mass);
      best = rating > best_rating ? other : best;
      best_rating = std::max(best_rating, rating);
    });
    if (best >= 0) join(i, best);
  });
  if (blocks <= 0.7 * graph.n) return block;

  // The leaves of a full hub have no neighbour to join, and nor have isolated vertices. Those that
  // hang on the same block join each other.
  std::vector<Label> waiting(graph.n + size_t{1}, -1);
  for (Vertex i = 0; i < graph.n; ++i) {
    if (joined[i]) continue;
    Label hub = graph.n;
    double heaviest = 0;
    graph.for_each_neighbour(i, [&](Vertex j, double weight) {
      if (weight > heaviest) heaviest = weight, hub = block[j];
    });
    const Label other = std::exchange(waiting[hub], i);
    if (other < 0 || !may_join(i, other)) continue;
    join(i, other);
    waiting[hub] = -1;
  }
  return block;
}

}  // namespace sbmcert
