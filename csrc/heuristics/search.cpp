#include "heuristics/search.hpp"

#include <numeric>

#include "core/counts.hpp"
#include "heuristics/anneal.hpp"
#include "heuristics/greedy.hpp"
#include "heuristics/multilevel.hpp"
#include "heuristics/packing.hpp"
#include "heuristics/tabu.hpp"

namespace sbmcert {
namespace {

// Above this, splitting clusters into blocks costs much more than a certificate does.
constexpr int64_t kCheapEntries = 2'000'000;
constexpr Vertex kLeastVerticesToStraighten = 500;

// What each cluster adds to the objective.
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

// Up to a constant.
double value(const Objective& objective, Labels labels) {
  const auto values = cluster_values(objective, labels);
  return std::accumulate(values.begin(), values.end(), 0.0);
}

class Search {
 public:
  Search(const Objective& objective, Random random, const Deadline& deadline)
      : objective_(objective), graph_(*objective.graph), random_(random), deadline_(deadline) {}

  void polish(Labelling& labels, TabuPlan plan, bool hasty = false);
  void move_blocks(Labelling& labels, bool split);
  void drop_losing_clusters(Labelling& labels);
  void straighten(Labelling& labels);
  Labelling restart(Labelling labels, bool from_scratch, bool annealed);

 private:
  Objective relax();
  void shake(Labelling& labels);

  const Objective& objective_;
  const Graph& graph_;
  Random random_;
  const Deadline& deadline_;
};

void Search::polish(Labelling& labels, TabuPlan plan, bool hasty) {
  fold(objective_, labels);
  Assignment assignment(objective_, labels);
  const auto settle = [&] {
    constexpr int kMostPasses = 8;
    do {
      for (int pass = 0; pass < kMostPasses && descend(assignment, random_, deadline_);) ++pass;
    } while (merge_best_pair(assignment));
  };
  if (objective_.limit) unload(assignment, deadline_);
  objective_.fixes_sizes() ? resize(assignment) : settle();
  bool settled = hasty;
  for (Vertex i = 0; settled && i < graph_.n; ++i) settled = assignment.best_move(i).gain <= 0;
  const bool gained = !settled && tabu_search(assignment, plan, random_, deadline_);
  if (gained && !objective_.fixes_sizes()) settle();
  labels = assignment.labels();
}

// The model without outliers, and with a penalty near the mean density in place of fixed sizes.
Objective Search::relax() {
  Objective relaxed = objective_;
  relaxed.sizes.clear();
  relaxed.allows_outliers = false;
  if (objective_.fixes_sizes() || (objective_.limit && objective_.clusters)) {
    relaxed.limit.reset();
    relaxed.masses = {};
    relaxed.further_penalties.clear();
    relaxed.penalty = (2 + 2 * random_.uniform()) * graph_.absolute_weight / graph_.n / graph_.n;
  }
  if (objective_.allows_outliers) relaxed.clusters = 0;
  return relaxed;
}

void Search::move_blocks(Labelling& labels, bool split) {
  Objective relaxed = relax();
  Label unused = renumber(labels);
  for (Label& label : labels) label = label == kOutlier ? unused++ : label;
  if (unused > relaxed.most_clusters()) relaxed.clusters = 0;

  const int most_cycles = graph_.entries() > kCheapEntries ? 2 : 6;
  for (int cycle = 0; cycle < most_cycles; ++cycle) {
    if (!multilevel_cycle(relaxed, labels, split, random_, deadline_)) break;
  }
  drop_losing_clusters(labels);
}

void Search::straighten(Labelling& labels) {
  const bool has_borders =
      objective_.sign > 0 && objective_.clusters && !objective_.allows_outliers;
  if (!has_borders || graph_.n < kLeastVerticesToStraighten || objective_.clusters > graph_.n)
    return;
  fold(objective_, labels);
  if (objective_.limit) polish(labels, {0, 1}, true);
  const int cycles = graph_.entries() > kCheapEntries ? 1 : 2;
  for (int cycle = 0; cycle < cycles; ++cycle)
    refinement_cycle(objective_, labels, random_, deadline_);
}

// No single move dissolves a cluster whose members hold each other but do not pay their way.
void Search::drop_losing_clusters(Labelling& labels) {
  if (!objective_.allows_outliers || objective_.fixes_sizes()) return;
  fold(objective_, labels);
  Assignment assignment(objective_, labels);
  descend(assignment, random_, deadline_);
  labels = assignment.labels();
  const auto values = cluster_values(objective_, labels);
  for (Label& label : labels) {
    if (label != kOutlier && values[label] < 0) label = kOutlier;
  }
}

// Relabels a random ball of the graph: it is scattered, or it goes whole to one cluster.
void Search::shake(Labelling& labels) {
  const Label clusters = objective_.most_clusters();
  const size_t wanted = 2 + random_.below(graph_.n / 3 + 1);
  const bool scatter = random_.below(2);
  const Label target = static_cast<Label>(random_.below(clusters));
  const Label leader = labels[random_.below(graph_.n)];
  std::vector<bool> reached(graph_.n);
  std::vector<Vertex> ball;
  const auto reach = [&](Vertex i, double = 0) {
    if (ball.size() == wanted || reached[i]) return;
    reached[i] = true;
    ball.push_back(i);
  };
  for (size_t next = 0, tries = 0; ball.size() < wanted && tries < 2 * wanted; ++tries) {
    next < ball.size() ? graph_.for_each_neighbour(ball[next++], reach)
                       : reach(static_cast<Vertex>(random_.below(graph_.n)));
  }
  const bool two_sides = clusters == 2 && !objective_.allows_outliers;
  for (const Vertex i : ball) {
    labels[i] = scatter      ? static_cast<Label>(random_.below(clusters))
                : two_sides  ? 1 - labels[i]
                : target % 2 ? leader
                             : target;
  }
}

Labelling Search::restart(Labelling labels, bool from_scratch, bool annealed) {
  const Label clusters = objective_.most_clusters();
  annealed &= objective_.clusters && clusters <= kMostTableColumns && !objective_.allows_outliers;
  const bool use_blocks =
      !annealed && objective_.sign > 0 &&
      (!objective_.clusters || graph_.n >= kLeastVerticesToStraighten || random_.below(2));
  if (from_scratch && use_blocks) {
    std::iota(labels.begin(), labels.end(), 0);
  } else if (from_scratch) {
    for (Label& label : labels) label = random_.below(clusters);
  } else if (!annealed) {
    shake(labels);
  }
  if (use_blocks) move_blocks(labels, true);
  if (!annealed) straighten(labels);
  if (annealed) {
    const Objective relaxed = relax();
    Assignment assignment(relaxed, labels);
    const auto sweeps = static_cast<int>(std::min(20 * std::sqrt(graph_.n), 1000.0));
    anneal(assignment, from_scratch ? 0.6 : 0.2 + 0.3 * random_.uniform(), sweeps, random_,
           deadline_);
    labels = assignment.labels();
  }
  // No one tenure suits every graph: draw it on a logarithmic scale.
  const auto tenure = static_cast<int64_t>(4 + graph_.n / 2 * std::pow(0.1, random_.uniform()));
  const bool lingers = objective_.clusters && !annealed;
  polish(labels, {100 + graph_.n / 4 + lingers * 4 * std::min(graph_.n, 4000), tenure});
  return labels;
}

}  // namespace

Labelling local_search(const Objective& objective, Labels labels, SearchPlan plan) {
  const Graph& graph = *objective.graph;
  const Deadline deadline(plan.seconds);
  Search search(objective, Random(plan.seed), deadline);
  const TabuPlan brief{static_cast<int64_t>(40 + 3 * std::sqrt(graph.n)), 3 + graph.n / 4};
  Labelling best(labels.begin(), labels.end());
  const Label used = renumber(best);
  const bool large = graph.entries() > kCheapEntries;
  if (!objective.clusters && large && plan.restarts == 0 && used + 2 < kMostTableColumns) {
    // A limit that is never reached changes nothing, and lets the search keep a table.
    Objective limited = objective;
    limited.clusters = used + 2;
    Search quick(limited, Random(plan.seed), deadline);
    quick.drop_losing_clusters(best);
    quick.polish(best, brief, plan.hasty);
    if (renumber(best) < limited.clusters) return best;
  }
  // Far too many clusters are better gathered than merely cut down to the number allowed.
  if (plan.rough && objective.sign > 0 && used > 2 * int64_t{objective.clusters}) {
    search.move_blocks(best, true);
  }
  if (plan.rough && !plan.hasty) search.straighten(best);
  search.polish(best, brief, plan.hasty);
  const bool needs_blocks =
      !objective.clusters || (!objective.fixes_sizes() && objective.clusters > kMostTableColumns);
  if (!needs_blocks && plan.restarts == 0) return best;

  double best_value = value(objective, best);
  const double noise = 0x1p-44 * (graph.absolute_weight + std::abs(best_value));
  int64_t least_overload = overload(objective, best);
  const auto offer = [&](Labelling& other, double other_value) {
    const int64_t excess = overload(objective, other);
    if (excess > least_overload) return;
    if (excess == least_overload && other_value <= best_value + noise) return;
    least_overload = excess;
    best = std::move(other);
    best_value = other_value;
  };
  if (needs_blocks) {
    Labelling other = best;
    search.move_blocks(other, !large);
    if (value(objective, other) > best_value + noise || objective.allows_outliers) {
      search.polish(other, brief);
      offer(other, value(objective, other));
    }
  }

  // The restarts of one round all begin from the same best, so threads cannot change the answer.
  constexpr int64_t kRound = 4;
  // Only the calling thread notices Ctrl-C, so long restarts stay on it.
  const double size = graph.entries() + 8.0 * graph.n, work = size < 5e5 ? 100 * size : 0;
  for (int64_t done = 0; done < plan.restarts && !deadline.passed(); done += kRound) {
    const int64_t count = std::min(kRound, plan.restarts - done);
    std::vector<Labelling> found(count);
    std::vector<double> values(count);
    parallel_for(count, count * work, [&](int64_t k) {
      Search other(objective, Random(plan.seed, 1 + done + k), deadline);
      found[k] = other.restart(best, k == 1 || (k == 3 && done % 8 == 0), k >= 2);
      values[k] = value(objective, found[k]);
    });
    for (int64_t k = 0; k < count; ++k) offer(found[k], values[k]);
  }
  return best;
}

}  // namespace sbmcert
