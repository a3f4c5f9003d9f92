// A partition that changes one vertex at a time, and the gain of each such move.
#pragma once

#include <cmath>
#include <limits>
#include <vector>

#include "core/labels.hpp"
#include "heuristics/objective.hpp"

namespace sbmcert {

inline constexpr Label kMostTableColumns = 16;
inline constexpr double kNoGain = -std::numeric_limits<double>::infinity();

struct Move {
  Vertex vertex = -1;
  Label to = -1;
  double gain = kNoGain;

  explicit operator bool() const { return to >= 0; }
};

// The groups are the clusters, some perhaps empty, and then the outliers if the model has any.
// With few groups, the weight from each vertex to each group is kept in a table. With many, it is
// added up from the vertex's row on demand, so that memory stays O(n).
class Assignment {
 public:
  Assignment(const Objective& objective, Labels labels);

  const Objective& objective() const { return objective_; }
  const Graph& graph() const { return *objective_.graph; }
  Label groups() const { return groups_; }
  Label group(Vertex i) const { return group_[i]; }
  Vertex size(Label group) const { return size_[group]; }
  double mass(Label group) const { return mass_[group]; }
  int64_t load(Label group) const { return load_[group]; }
  bool is_cluster(Label group) const { return group < clusters_; }
  bool has_table() const { return !table_.empty(); }
  // Whether finding the best move of i costs too much to do whenever a neighbour has moved.
  bool is_hub(Vertex i) const {
    return !has_table() && graph().offsets[i + 1] - graph().offsets[i] > 1000;
  }
  Labelling labels() const;

  // Equal for equal partitions, however their clusters are numbered.
  uint64_t fingerprint() const { return fingerprint_; }
  // Entries and table cells touched so far: the clock that keeps searches deterministic.
  int64_t work() const { return work_; }
  // A gain of vertex i below this may be rounding error.
  double noise(Vertex i) const {
    return 0x1p-44 * (graph().absolute_strengths[i] + price_scale_ * std::abs(objective_.mass(i)) +
                      (plain_ ? std::abs(linear_) : further_scale(i)));
  }

  // Whether i can join a group without taking it over the limit.
  bool fits(Vertex i, Label to) const {
    return !objective_.limit || !is_cluster(to) ||
           load_[to] + objective_.load(i) <= *objective_.limit;
  }
  // What the penalties take if two clusters merge.
  double merge_price(Label first, Label second) const;

  // What the edges of i earn in each group. Valid until the next call.
  const double* pull(Vertex i) { return has_table() ? &table_[size_t(i) * groups_] : scan(i); }

  // With two groups: what i gains by changing sides, penalties apart.
  double pull_across(Vertex i) const {
    const double pull = table_[2 * size_t(i) + 1 - group_[i]] - table_[2 * size_t(i) + group_[i]];
    if (plain_ || clusters_ == 2 || objective_.linears.empty()) return pull;
    return pull + (group_[i] ? 1 : -1) * objective_.linears[i];
  }

  Move move_to(Vertex i, Label to) {
    const double* pull = this->pull(i);
    const Label from = group_[i];
    return {i, to, (pull[to] - price(i, to)) - (pull[from] - price(i, from))};
  }

  // The best move of i into a group that is `open` and has room. Without a table, the groups tried
  // are those of its neighbours, the outliers and `spare`.
  template <class Open>
  Move best_move(Vertex i, Open&& open, Label spare) {
    return plain_ ? best_move<true>(i, open, spare) : best_move<false>(i, open, spare);
  }

  Move best_move(Vertex i) {
    return best_move(i, [](Label) { return true; }, has_table() ? 0 : lightest());
  }

  void apply(const Move& move);

 private:
  template <bool kPlain, class Open>
  Move best_move(Vertex i, Open&& open, Label spare) {
    const Label from = group_[i];
    const bool alone = size_[from] == 1 && is_cluster(from);
    const double* pull = this->pull(i);
    Move best{i};
    const auto consider = [&](Label to) {
      if (to == from || !open(to) || (alone && size_[to] == 0 && is_cluster(to))) return;
      if (!kPlain && !fits(i, to)) return;
      const double gain = pull[to] - price<kPlain>(i, to);
      if (gain > best.gain) best = {i, to, gain};
    };
    if (has_table()) {
      for (Label to = 0; to < groups_; ++to) consider(to);
      work_ += groups_ / 4;
    } else {
      for (const Label to : std::span(touched_.data(), touched_count_)) consider(to);
      consider(spare);
      if (groups_ > clusters_) consider(clusters_);
    }
    best.gain -= pull[from] - price<kPlain>(i, from);
    return best;
  }

  // What i pays to be in a group.
  template <bool kPlain = false>
  double price(Vertex i, Label group) const {
    if (!is_cluster(group)) return 0;
    const double own = objective_.mass(i), others = mass_[group] - (group == group_[i] ? own : 0);
    const double first = objective_.penalty * own * (others + own / 2);
    return first + (kPlain || plain_ ? -linear_ : further_price(i, group));
  }

  double further_price(Vertex i, Label group) const {
    // Where every vertex is in a cluster, linear terms could only add rounding error.
    double price = objective_.allows_outliers ? -objective_.linear(i) : 0;
    const double* mass = further_mass_.data() + group * objective_.further_penalties.size();
    for (const Penalty& penalty : objective_.further_penalties) {
      const double own = penalty.mass(i), others = *mass++ - (group == group_[i] ? own : 0);
      price += penalty.coefficient * own * (others + own / 2);
    }
    return price;
  }

  double further_scale(Vertex i) const;

  const double* scan(Vertex i);
  bool is_lighter(Label first, Label second) const {
    return objective_.limit ? load_[first] < load_[second] : mass_[first] < mass_[second];
  }
  Label lightest();
  void count_further(Vertex i, Label group, int direction);
  void count(Vertex i, Label group, int direction);

  const Objective& objective_;
  // At most one penalty, no limit, and the same linear term for every vertex.
  const bool plain_;
  const double linear_;
  Label clusters_, groups_;
  Labelling group_;
  std::vector<Vertex> size_;
  std::vector<double> mass_;
  std::vector<double> further_mass_;  // groups by further penalties
  std::vector<int64_t> load_;
  std::vector<uint64_t> hash_;
  uint64_t fingerprint_ = 0;
  double price_scale_ = 0;
  std::vector<double> further_price_scale_;
  int64_t work_ = 0;

  // Both hold sign * weight, and 0 for the outliers, among whom edges earn nothing.
  Buffer<double> table_;
  std::vector<double> row_;
  std::vector<Label> touched_;
  size_t touched_count_ = 0;

  std::vector<Label> emptied_;
  Label lightest_ = 0, probe_ = 0;
};

}  // namespace sbmcert
