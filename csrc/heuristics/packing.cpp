#include "heuristics/packing.hpp"

#include <numeric>
#include <set>

#include "heuristics/heaps.hpp"

namespace sbmcert {
namespace {

int64_t excess(const Assignment& assignment, Label group) {
  if (!assignment.is_cluster(group)) return 0;
  return std::max<int64_t>(assignment.load(group) - *assignment.objective().limit, 0);
}

// Keys are upper bounds on the gain for each unit of load, checked when they reach the top.
void shed_cheapest(Assignment& assignment) {
  const Objective& objective = assignment.objective();
  const Graph& graph = assignment.graph();
  Heaps roomiest(objective.most_clusters(), 1), heap(graph.n, 1);
  const auto room = [&](Label k) { return -static_cast<double>(assignment.load(k)); };
  for (Label k = 0; k < objective.most_clusters(); ++k) roomiest.insert(0, k, room(k));
  const auto best_move = [&](Vertex i) {
    return assignment.best_move(i, [](Label) { return true; }, roomiest[0][0].vertex);
  };
  for (Vertex i = 0; i < graph.n; ++i) {
    if (i % 4096 == 4095) poll_interrupt();
    if (objective.load(i) == 0 || excess(assignment, assignment.group(i)) == 0) continue;
    heap.insert(0, i, best_move(i).gain / objective.load(i));
  }
  for (int64_t turn = 1; !heap[0].empty(); ++turn) {
    if (turn % 1024 == 0) poll_interrupt();
    const auto [key, i] = heap[0][0];
    const Label from = assignment.group(i);
    const Move move = excess(assignment, from) ? best_move(i) : Move{};
    if (move && move.gain / objective.load(i) < key) {
      heap.update(0, i, move.gain / objective.load(i));
      continue;
    }
    heap.erase(0, i);
    if (!move) continue;
    assignment.apply(move);
    for (const Label k : {from, move.to}) {
      if (assignment.is_cluster(k)) roomiest.update(0, k, room(k));
    }
    graph.for_each_neighbour(i, [&](Vertex j, double weight) {
      if (!heap.holds(j) || assignment.is_hub(j)) return;
      heap.update(0, j, heap.key(0, j) + 2 * std::abs(weight) / objective.load(j));
    });
  }
}

enum class Fit { kStay, kRoomiest, kTightest };

// Places the vertices again, the heaviest first.
Labelling repack(const Assignment& assignment, Fit fit) {
  const Objective& objective = assignment.objective();
  std::vector<Vertex> order(assignment.graph().n);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](Vertex i) { return objective.load(i); });
  std::vector<int64_t> room(objective.most_clusters(), *objective.limit);
  std::set<std::pair<int64_t, Label>> by_room;
  for (Label k = 0; k < std::ssize(room); ++k) by_room.emplace(room[k], k);
  Labelling labels = assignment.labels();
  for (const Vertex i : order) {
    if (i % 1024 == 0) poll_interrupt();
    const int64_t load = objective.load(i);
    Label& to = labels[i];
    if (load == 0) continue;
    if (fit != Fit::kStay || room[to] < load) {
      const auto tightest = by_room.lower_bound({load, 0});
      const bool is_tight = fit == Fit::kTightest && tightest != by_room.end();
      to = is_tight ? tightest->second : by_room.rbegin()->second;
    }
    by_room.erase({room[to], to});
    by_room.emplace(room[to] -= load, to);
  }
  return labels;
}

// Swaps vertices of overloaded clusters with lighter ones, while that lessens the overload.
void swap_for_lighter(Assignment& assignment, const Deadline& deadline) {
  const Objective& objective = assignment.objective();
  const Vertex n = assignment.graph().n;
  int64_t work_left = 1'000'000 + 200 * int64_t{n};
  for (Vertex i = 0, idle = 0; idle < n && work_left > 0; i = (i + 1) % n, ++idle) {
    const Label from = assignment.group(i);
    const int64_t over = excess(assignment, from);
    if (over == 0) continue;
    if (deadline.passed()) return;
    work_left -= n;
    Vertex partner = -1;
    std::pair<int64_t, double> best{0, HUGE_VAL};
    for (Vertex j = 0; j < n; ++j) {
      const Label to = assignment.group(j);
      const int64_t shift = objective.load(i) - objective.load(j);
      const int64_t room = *objective.limit - assignment.load(to);
      if (shift <= 0 || room <= 0) continue;
      const int64_t relief = std::min(shift, over) - std::max<int64_t>(shift - room, 0);
      if (relief <= 0 || relief < best.first) continue;
      const std::pair offer{relief, assignment.move_to(j, from).gain};
      if (offer > best) best = offer, partner = j;
    }
    if (partner < 0) continue;
    assignment.apply({i, assignment.group(partner)});
    assignment.apply({partner, from});
    idle = -1;
  }
}

}  // namespace

void unload(Assignment& assignment, const Deadline& deadline) {
  const Objective& objective = assignment.objective();
  const auto left = [&] {
    int64_t total = 0;
    for (Label k = 0; k < assignment.groups(); ++k) total += excess(assignment, k);
    return total;
  };
  const auto adopt = [&](Labels labels) {
    for (Vertex i = 0; i < assignment.graph().n; ++i) {
      if (i % 4096 == 4095) poll_interrupt();
      if (labels[i] != assignment.group(i)) assignment.apply({i, labels[i]});
    }
  };
  if (left() == 0) return;
  shed_cheapest(assignment);
  // That always suffices where vertices can become outliers.
  if (left() == 0 || objective.limit_weights.empty()) return;
  swap_for_lighter(assignment, deadline);
  for (const Fit fit : {Fit::kStay, Fit::kRoomiest, Fit::kTightest}) {
    const int64_t before = left();
    if (before == 0) return;
    const Labelling kept = assignment.labels();
    adopt(repack(assignment, fit));
    swap_for_lighter(assignment, deadline);
    if (left() >= before) adopt(kept);
  }
}

}  // namespace sbmcert
