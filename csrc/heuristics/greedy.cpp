#include "heuristics/greedy.hpp"

#include <deque>
#include <numeric>

#include "heuristics/heaps.hpp"
#include "heuristics/order.hpp"

namespace sbmcert {
namespace {

std::vector<Label> largest_first(std::span<const Vertex> sizes) {
  std::vector<Label> order(sizes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](Label k) { return sizes[k]; });
  return order;
}

// For each group, the vertices that it lacks; negative if it has too many.
std::vector<Vertex> shortfalls(const Assignment& assignment) {
  std::vector<Vertex> sizes(assignment.objective().clusters);
  for (size_t k = 0; k < sizes.size(); ++k) sizes[k] = assignment.size(k);
  std::vector<Vertex> lack = match_sizes(assignment.objective(), sizes);
  std::ranges::transform(lack, sizes, lack.begin(), std::minus());
  if (assignment.objective().allows_outliers)
    lack.push_back(-std::reduce(lack.begin(), lack.end()));
  return lack;
}

}  // namespace

std::vector<Vertex> match_sizes(const Objective& objective, std::span<const Vertex> sizes) {
  std::vector<Vertex> wanted(sizes.size());
  const auto order = largest_first(sizes);
  for (size_t rank = 0; rank < order.size(); ++rank) wanted[order[rank]] = objective.sizes[rank];
  return wanted;
}

bool descend(Assignment& assignment, Random& random, const Deadline& deadline) {
  const Graph& graph = assignment.graph();
  const auto gains = [&](const Move& move) { return move.gain > assignment.noise(move.vertex); };
  std::deque<Vertex> queue;
  if (assignment.has_table()) {
    for (Vertex i = 0; i < graph.n; ++i) {
      if (gains(assignment.best_move(i))) queue.push_back(i);
    }
  } else {
    in_random_order(graph.n, random, [&](Vertex i) { queue.push_back(i); });
  }
  std::vector<bool> queued(graph.n);
  for (const Vertex i : queue) queued[i] = true;

  const int64_t most_work = assignment.work() + 50 * (graph.entries() + 100 * int64_t{graph.n});
  bool moved = false;
  for (int64_t turn = 1; !queue.empty() && assignment.work() < most_work; ++turn) {
    if (turn % 1024 == 0 && deadline.passed()) break;
    const Vertex i = queue.front();
    queue.pop_front();
    queued[i] = false;
    const Move move = assignment.best_move(i);
    if (!gains(move)) continue;
    assignment.apply(move);
    moved = true;
    graph.for_each_neighbour(i, [&](Vertex j, double weight) {
      if (queued[j]) return;
      const bool attracts = assignment.objective().sign * weight > 0;
      if (assignment.has_table() ? gains(assignment.best_move(j))
                                 : !attracts || assignment.group(j) != move.to) {
        queued[j] = true;
        queue.push_back(j);
      }
    });
  }
  return moved;
}

bool merge_best_pair(Assignment& assignment) {
  if (!assignment.has_table()) return false;
  const Objective& objective = assignment.objective();
  const Label clusters = objective.most_clusters();
  std::vector<double> between(assignment.groups() * clusters);
  for (Vertex i = 0; i < objective.graph->n; ++i) {
    const double* pull = assignment.pull(i);
    for (Label l = 0; l < clusters; ++l) between[assignment.group(i) * clusters + l] += pull[l];
  }
  double best = 0x1p-40 * objective.graph->absolute_weight;
  Label from = -1, to = -1;
  for (Label k = 0; k < clusters; ++k) {
    for (Label l = 0; l < k; ++l) {
      if (objective.limit && assignment.load(k) + assignment.load(l) > *objective.limit) continue;
      if (assignment.size(k) == 0 || assignment.size(l) == 0) continue;
      const double price = assignment.merge_price(k, l);
      if (const double gain = between[k * clusters + l] - price; gain > best) {
        best = gain, from = k, to = l;
      }
    }
  }
  if (from < 0) return false;
  for (Vertex i = 0; i < objective.graph->n; ++i) {
    if (assignment.group(i) == from) assignment.apply({i, to});
  }
  return true;
}

void fold(const Objective& objective, Labelling& labels) {
  const Graph& graph = *objective.graph;
  if (!objective.allows_outliers) std::ranges::replace(labels, kOutlier, graph.n);
  const Label clusters = renumber(labels), kept = objective.most_clusters();
  if (clusters <= kept) return;

  std::vector<std::vector<Vertex>> members(clusters);
  std::vector<Vertex> sizes(clusters);
  for (Vertex i = 0; i < graph.n; ++i) {
    if (labels[i] == kOutlier) continue;
    members[labels[i]].push_back(i);
    ++sizes[labels[i]];
  }
  const auto order = largest_first(sizes);
  std::ranges::fill(labels, kOutlier);
  // Fixed sizes bring no penalty, and without one the largest cluster would take everything.
  const double penalty = objective.fixes_sizes() || objective.limit
                             ? 2 * graph.absolute_weight / graph.n / graph.n
                             : objective.penalty;
  Heaps lightest(kept, 1);
  std::vector<double> pull(kept);
  for (Label rank = 0; rank < clusters; ++rank) {
    const auto& cluster = members[order[rank]];
    const double size = cluster.size();
    Label to = rank;
    if (rank < kept) {
      lightest.insert(0, rank, -size);
    } else if (objective.allows_outliers) {
      break;
    } else {
      std::vector<Label> near{to = lightest[0][0].vertex};
      for (const Vertex i : cluster) {
        graph.for_each_neighbour(i, [&](Vertex j, double weight) {
          if (labels[j] == kOutlier) return;
          if (pull[labels[j]] == 0) near.push_back(labels[j]);
          pull[labels[j]] += objective.sign * weight;
        });
      }
      to = std::ranges::max(near, {},
                            [&](Label k) { return pull[k] + penalty * size * lightest.key(0, k); });
      for (const Label k : near) pull[k] = 0;
      lightest.update(0, to, lightest.key(0, to) - size);
    }
    for (const Vertex i : cluster) labels[i] = to;
  }
}

void resize(Assignment& assignment) {
  const Graph& graph = assignment.graph();
  std::vector<Vertex> lack = shortfalls(assignment);
  int64_t moves_left = 0;
  for (const Vertex missing : lack) moves_left += std::max(missing, 0);
  if (moves_left == 0) return;

  Label spare = 0;
  const auto best_move = [&](Vertex i) {
    while (lack[spare] <= 0) ++spare;
    return assignment.best_move(i, [&](Label group) { return lack[group] > 0; }, spare);
  };
  // Keys are upper bounds on gains, checked when they reach the top.
  Heaps heap(graph.n, 1);
  for (Vertex i = 0; i < graph.n; ++i) {
    if (lack[assignment.group(i)] < 0) heap.insert(0, i, best_move(i).gain);
  }
  for (int64_t turn = 1; moves_left > 0; ++turn) {
    if (turn % 1024 == 0) poll_interrupt();
    const auto [key, i] = heap[0][0];
    const Label from = assignment.group(i);
    if (lack[from] == 0) {
      heap.erase(0, i);
      continue;
    }
    const Move move = best_move(i);
    if (move.gain < key) {
      heap.update(0, i, move.gain);
      continue;
    }
    heap.erase(0, i);
    assignment.apply(move);
    ++lack[from];
    --lack[move.to];
    --moves_left;
    graph.for_each_neighbour(i, [&](Vertex j, double weight) {
      if (heap.holds(j) && !assignment.is_hub(j))
        heap.update(0, j, heap.key(0, j) + 2 * std::abs(weight));
    });
  }
}

}  // namespace sbmcert
