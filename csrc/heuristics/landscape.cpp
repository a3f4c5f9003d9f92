#include "heuristics/landscape.hpp"

namespace sbmcert {

Family family_of(const Objective& objective) {
  if (objective.sign < 0 || objective.allows_outliers) return Family::kOther;
  if (!objective.fixes_sizes() && !objective.limit) {
    return objective.most_clusters() == objective.graph->n ? Family::kClustering : Family::kOther;
  }
  // At fixed sizes, a penalty on sizes is a constant.
  const bool cut_alone =
      objective.further_penalties.empty() &&
      (objective.penalty == 0 || (objective.fixes_sizes() && objective.masses.empty()));
  return cut_alone && objective.clusters && !objective.graph->has_negative ? Family::kPartitioning
                                                                           : Family::kOther;
}

std::vector<Vertex> random_ball(const Graph& graph, size_t size, Random& random) {
  std::vector<bool> reached(graph.n);
  std::vector<Vertex> ball;
  const auto reach = [&](Vertex i, double = 0) {
    if (ball.size() == size || reached[i]) return;
    reached[i] = true;
    ball.push_back(i);
  };
  for (size_t next = 0, tries = 0; ball.size() < size && tries < 2 * size; ++tries) {
    if (tries % 4096 == 4095) poll_interrupt();
    next < ball.size() ? graph.for_each_neighbour(ball[next++], reach)
                       : reach(static_cast<Vertex>(random.below(graph.n)));
  }
  return ball;
}

bool is_meshlike(const Graph& graph) {
  constexpr int kBalls = 3;
  constexpr double kMostShareLeaving = 0.28;
  const size_t size = std::min(graph.n / 12 + 1, 2000);
  Random random(0);
  int64_t entries = 0, leaving = 0;
  for (int turn = 0; turn < kBalls; ++turn) {
    const auto ball = random_ball(graph, size, random);
    std::vector<bool> inside(graph.n);
    for (const Vertex i : ball) inside[i] = true;
    for (const Vertex i : ball) {
      entries += graph.offsets[i + 1] - graph.offsets[i];
      graph.for_each_neighbour(i, [&](Vertex j, double) { leaving += !inside[j]; });
    }
  }
  // In a mesh few vertices of a ball are neighbours, unlike in a dense cluster of about its size.
  const bool sparse = entries < 0.1 * kBalls * size * size;
  return sparse && leaving < kMostShareLeaving * entries;
}

Masses::Masses(const Objective& objective) {
  std::vector<Penalty> penalties{{objective.penalty, objective.masses}};
  std::ranges::copy(objective.further_penalties, std::back_inserter(penalties));
  for (const Penalty& penalty : penalties) coefficients.push_back(penalty.coefficient);
  of_vertices.reserve(objective.graph->n * penalties.size());
  for (Vertex i = 0; i < objective.graph->n; ++i) {
    for (const Penalty& penalty : penalties) of_vertices.push_back(penalty.mass(i));
  }
}

}  // namespace sbmcert
