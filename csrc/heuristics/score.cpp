#include "heuristics/score.hpp"

#include <cmath>
#include <numeric>

#include "core/counts.hpp"

namespace sbmcert {

std::vector<double> cluster_values(const Objective& objective, Labels labels) {
  const Buffer<double> inside = inside_strengths(*objective.graph, labels);
  std::vector<double> values(std::ranges::max(labels) + 1);
  for (Vertex i = 0; i < objective.graph->n; ++i) {
    if (labels[i] == kOutlier) continue;
    values[labels[i]] += objective.sign * inside[i] / 2;
    if (objective.allows_outliers) values[labels[i]] += objective.linear(i);
  }
  const auto charge = [&](const Penalty& penalty) {
    std::vector<double> masses(values.size());
    for (Vertex i = 0; i < objective.graph->n; ++i) {
      if (labels[i] != kOutlier) masses[labels[i]] += penalty.mass(i);
    }
    for (size_t k = 0; k < values.size(); ++k) {
      values[k] -= penalty.coefficient / 2 * masses[k] * masses[k];
    }
  };
  charge({objective.penalty, objective.masses});
  std::ranges::for_each(objective.further_penalties, charge);
  return values;
}

int64_t overload(const Objective& objective, Labels labels) {
  if (!objective.limit) return 0;
  std::vector<int64_t> loads(std::ranges::max(labels) + 1);
  for (Vertex i = 0; i < objective.graph->n; ++i) {
    if (labels[i] != kOutlier) loads[labels[i]] += objective.load(i);
  }
  int64_t total = 0;
  for (const int64_t load : loads) total += std::max<int64_t>(load - *objective.limit, 0);
  return total;
}

bool has_admissible_sizes(const Objective& objective, Labels labels) {
  std::vector<Vertex> sizes(std::ranges::max(labels) + 1);
  for (const Label label : labels) {
    if (label != kOutlier) {
      ++sizes[label];
    } else if (!objective.allows_outliers) {
      return false;
    }
  }
  if (!objective.fixes_sizes()) return std::ssize(sizes) <= objective.most_clusters();
  std::ranges::sort(sizes, std::greater());
  return sizes == objective.sizes;
}

Score score(const Objective& objective, Labels labels) {
  const auto values = cluster_values(objective, labels);
  const double value = std::accumulate(values.begin(), values.end(), 0.0);
  const double noise = 0x1p-44 * (objective.graph->absolute_weight + std::abs(value));
  return {overload(objective, labels), value, noise};
}

}  // namespace sbmcert
