#include "heuristics/tabu.hpp"

#include <queue>

#include "heuristics/heaps.hpp"

namespace sbmcert {
namespace {

// Vertices wait in heaps, by the gain of their best move. Without a table a key is only an upper
// bound, and with many clusters its penalties may be out of date, so the top is always checked.
class Walk {
 public:
  Walk(Assignment& assignment, Random& random, const Deadline& deadline)
      : assignment_(assignment),
        graph_(assignment.graph()),
        random_(random),
        deadline_(deadline),
        fixed_(assignment.objective().fixes_sizes()),
        two_sided_(assignment.groups() == 2),
        by_group_(fixed_ || two_sided_),
        heaps_(graph_.n, by_group_ ? assignment.groups() : 1) {
    for (Label heap = 0; heap < heaps_.count(); ++heap) {
      heaps_.reserve(heap, by_group_ ? assignment.size(heap) : graph_.n);
    }
    for (Vertex i = 0; i < graph_.n; ++i) {
      if (i % 4096 == 4095) poll_interrupt();
      enter(i);
    }
  }

  bool wander(TabuPlan plan);
  bool try_every_swap();
  void go_to_tie();

 private:
  struct Step {
    Vertex vertex;
    Label from, to;
  };

  Label heap_of(Vertex i) const { return by_group_ ? assignment_.group(i) : 0; }

  // With two groups, penalties are the same for a whole heap, and are left out of its keys.
  double key(Vertex i) {
    return two_sided_ ? assignment_.pull_across(i) : assignment_.best_move(i).gain;
  }

  void enter(Vertex i) { heaps_.insert(heap_of(i), i, key(i)); }

  // Whether the sizes are admissible when one group has gained a vertex and another lost one.
  bool balanced(Label over, Label under) const {
    return !fixed_ || over == under ||
           (assignment_.is_cluster(over) && assignment_.is_cluster(under) &&
            assignment_.size(over) == assignment_.size(under) + 1);
  }

  void apply(const Move& move);
  Move top_move(Label heap);
  Move opening_move();
  Move closing_move(Label over, Label under);

  Assignment& assignment_;
  const Graph& graph_;
  Random& random_;
  const Deadline& deadline_;
  const bool fixed_, two_sided_, by_group_;
  Heaps heaps_;
  std::vector<Step> path_to_tie_;
  std::vector<size_t> frontier_;
};

// The vertex leaves its heap, and stays out until it is entered again.
void Walk::apply(const Move& move) {
  const Vertex i = move.vertex;
  const Label from = assignment_.group(i);
  if (heaps_.holds(i)) heaps_.erase(heap_of(i), i);
  assignment_.apply(move);
  if (assignment_.has_table()) {
    graph_.for_each_neighbour(i, [&](Vertex j, double) {
      if (heaps_.holds(j)) heaps_.update(heap_of(j), j, key(j));
    });
    return;
  }
  const double sign = assignment_.objective().sign;
  graph_.for_each_neighbour(i, [&](Vertex j, double weight) {
    if (!heaps_.holds(j)) return;
    const bool attracts = sign * weight > 0;
    const Label group = assignment_.group(j);
    const Label weakened = attracts ? from : move.to, strengthened = attracts ? move.to : from;
    const int rise = group == weakened ? 2 : group != strengthened ? 1 : 0;
    if (rise) heaps_.update(heap_of(j), j, heaps_.key(heap_of(j), j) + rise * std::abs(weight));
  });
}

Move Walk::top_move(Label heap) {
  // One change of a penalty can put thousands of equal keys out of date.
  constexpr int kMostChecks = 32;
  Move best;
  for (int check = 0; check < kMostChecks && !heaps_[heap].empty(); ++check) {
    const auto [bound, i] = heaps_[heap][0];
    const Move move = assignment_.best_move(i);
    if (two_sided_ || move.gain >= bound) return move;
    if (move.gain > best.gain) best = move;
    heaps_.update(heap, i, move.gain);
    if (heaps_[heap][0].key <= best.gain) break;
  }
  return best;
}

// The best move from any heap or, if there are very many, from a random run of them.
Move Walk::opening_move() {
  constexpr Label kMostHeaps = 256;
  Move best;
  Label heap = static_cast<Label>(random_.below(heaps_.count()));
  for (Label turn = 0; turn < std::min(heaps_.count(), kMostHeaps); ++turn) {
    if (++heap == heaps_.count()) heap = 0;
    if (heaps_[heap].empty() || (!two_sided_ && heaps_[heap][0].key <= best.gain)) continue;
    if (const Move move = top_move(heap); move.gain > best.gain) best = move;
  }
  return best;
}

// The best move from `over` to `under` near the top of the heap.
Move Walk::closing_move(Label over, Label under) {
  if (two_sided_) return top_move(over);
  const auto heap = heaps_[over];
  const size_t most_visits = assignment_.has_table() ? 128 : 32;
  Move best;
  frontier_.assign(1, 0);
  for (size_t next = 0; next < std::min(frontier_.size(), most_visits); ++next) {
    const size_t at = frontier_[next];
    if (at >= heap.size() || heap[at].key <= best.gain) continue;
    const Move move = assignment_.move_to(heap[at].vertex, under);
    if (move.gain > best.gain) best = move;
    frontier_.insert(frontier_.end(), {2 * at + 1, 2 * at + 2});
  }
  return best;
}

bool Walk::wander(TabuPlan plan) {
  // Counted in work, so that moves of high degree cannot make the search quadratic.
  const int64_t size = graph_.entries() + 8 * int64_t{graph_.n};
  const int64_t patience = plan.patience * (size / graph_.n) * (two_sided_ ? 1 : 3);
  // Without a table a step is dear, and on a large graph small gains would come without end.
  const int64_t sweeps_work =
      assignment_.has_table() ? 20 * size : std::min<int64_t>(20 * size, 1e7);
  const int64_t last_work = assignment_.work() + sweeps_work + 4 * patience;
  int64_t give_up = assignment_.work() + patience;

  using Rest = std::pair<int64_t, Vertex>;
  std::priority_queue<Rest, std::vector<Rest>, std::greater<>> resting;
  std::vector<Step> since_best;
  uint64_t best_fingerprint = assignment_.fingerprint();
  double gain = 0, noise = 0;
  Label over = 0, under = 0;
  int64_t links_left = 0;
  bool improved = false;
  path_to_tie_.clear();

  for (int64_t turn = 1; assignment_.work() < std::min(give_up, last_work); ++turn) {
    if (turn % 256 == 0 && deadline_.passed()) break;
    for (; !resting.empty() && resting.top().first <= turn; resting.pop()) {
      if (!heaps_.holds(resting.top().second)) enter(resting.top().second);
    }
    Move move;
    if (over == under) {
      if (!(move = opening_move())) break;
      under = assignment_.group(move.vertex);
      links_left = two_sided_ ? 0 : random_.below(4);
    } else {
      move = closing_move(over, under);
      if (!move) move = assignment_.move_to(since_best.back().vertex, under);
      if (links_left-- > 0 && gain + move.gain <= noise) {
        if (const Move onward = top_move(over); onward.gain > move.gain) move = onward;
      }
    }
    since_best.push_back({move.vertex, assignment_.group(move.vertex), move.to});
    apply(move);
    resting.emplace(turn + 2 + random_.below(plan.tenure), move.vertex);
    gain += move.gain;
    noise += assignment_.noise(move.vertex);
    if (!balanced(over = move.to, under)) continue;
    under = over;
    if (gain > noise) {
      improved = true;
      gain = noise = 0;
      since_best.clear();
      best_fingerprint = assignment_.fingerprint();
      give_up = assignment_.work() + patience;
    } else if (gain >= -noise && path_to_tie_.empty() && !improved &&
               assignment_.fingerprint() != best_fingerprint) {
      path_to_tie_ = since_best;
    }
  }

  // Each vertex goes straight back to where it stood at the best partition.
  std::ranges::stable_sort(since_best, {}, &Step::vertex);
  Vertex previous = -1;
  for (const Step& step : since_best) {
    if (std::exchange(previous, step.vertex) == step.vertex) continue;
    if (assignment_.group(step.vertex) != step.from) apply({step.vertex, step.from});
    if (!heaps_.holds(step.vertex)) enter(step.vertex);
  }
  for (; !resting.empty(); resting.pop()) {
    if (!heaps_.holds(resting.top().second)) enter(resting.top().second);
  }
  return improved;
}

// Tries each vertex that could be half of an improving swap with its best partner.
bool Walk::try_every_swap() {
  if (!by_group_) return false;
  const Objective& objective = assignment_.objective();
  // An edge between the two adds to their gain only if it repels, or if one becomes an outlier.
  const bool repels = graph_.has_negative || objective.sign < 0;
  const double bonus = repels ? 2 * graph_.greatest_weight : 0;
  // A hub may be the best partner of every vertex, and is dear to look at.
  const int64_t last_work = assignment_.work() + 1e7 + 4 * graph_.entries();
  bool improved = false;
  for (Vertex i = 0; i < graph_.n && (two_sided_ || assignment_.work() < last_work); ++i) {
    if (i % 256 == 255 && deadline_.passed()) break;
    const Label from = assignment_.group(i);
    const double bound = heaps_.key(from, i);
    if (!two_sided_ && bound <= 0) continue;
    const Move first = assignment_.best_move(i);
    if (!first) continue;
    const auto partners = heaps_[first.to];
    const bool gains = first.gain > assignment_.noise(i);
    const bool suffices =
        gains && (!fixed_ || (assignment_.is_cluster(from) && assignment_.is_cluster(first.to) &&
                              assignment_.size(from) == assignment_.size(first.to) + 1));
    if (!suffices && (partners.empty() || bound + partners[0].key + bonus <= 0)) continue;
    apply(first);
    if (!suffices) {
      const Move second = closing_move(first.to, from);
      if (!second ||
          first.gain + second.gain <= assignment_.noise(i) + assignment_.noise(second.vertex)) {
        apply({i, from});
        enter(i);
        continue;
      }
      apply(second);
      enter(second.vertex);
    }
    enter(i);
    improved = true;
  }
  return improved;
}

void Walk::go_to_tie() {
  for (const Step& step : path_to_tie_) assignment_.apply({step.vertex, step.to});
}

}  // namespace

bool tabu_search(Assignment& assignment, TabuPlan plan, Random& random, const Deadline& deadline) {
  constexpr int kMostRounds = 30;
  constexpr int64_t kPatienceAfterSwaps = 200;
  Walk walk(assignment, random, deadline);
  bool improved = walk.wander(plan);
  for (int round = 0; round < kMostRounds && walk.try_every_swap(); ++round) {
    improved = true;
    walk.wander({std::min(plan.patience, kPatienceAfterSwaps), plan.tenure});
  }
  if (!improved) walk.go_to_tie();
  return improved;
}

}  // namespace sbmcert
