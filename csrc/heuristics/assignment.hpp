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
  bool is_cluster(Label group) const { return group < clusters_; }
  bool has_table() const { return !table_.empty(); }
  Labelling labels() const;

  // Equal for equal partitions, however their clusters are numbered.
  uint64_t fingerprint() const { return fingerprint_; }
  // Entries and table cells touched so far: the clock that keeps searches deterministic.
  int64_t work() const { return work_; }
  // A gain of vertex i below this may be rounding error.
  double noise(Vertex i) const {
    return 0x1p-44 * (graph().absolute_strengths[i] + price_scale_ * objective_.mass(i));
  }

  // What the edges of i earn in each group. Valid until the next call.
  const double* pull(Vertex i) { return has_table() ? &table_[size_t(i) * groups_] : scan(i); }

  // With two groups: what i gains by changing sides, penalties apart.
  double pull_across(Vertex i) const {
    return table_[2 * size_t(i) + 1 - group_[i]] - table_[2 * size_t(i) + group_[i]];
  }

  Move move_to(Vertex i, Label to) {
    const double* pull = this->pull(i);
    const Label from = group_[i];
    return {i, to, (pull[to] - price(i, to)) - (pull[from] - price(i, from))};
  }

  // The best move of i into a group that is `open`. Without a table, the groups tried are those
  // of its neighbours, the outliers and `spare`.
  template <class Open>
  Move best_move(Vertex i, Open&& open, Label spare) {
    const Label from = group_[i];
    const bool alone = size_[from] == 1 && is_cluster(from);
    const double* pull = this->pull(i);
    Move best{i};
    const auto consider = [&](Label to) {
      if (to == from || !open(to) || (alone && size_[to] == 0 && is_cluster(to))) return;
      const double gain = pull[to] - price(i, to);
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
    best.gain -= pull[from] - price(i, from);
    return best;
  }

  Move best_move(Vertex i) {
    return best_move(i, [](Label) { return true; }, has_table() ? 0 : lightest());
  }

  void apply(const Move& move);

 private:
  // What i pays to be in a group.
  double price(Vertex i, Label group) const {
    if (!is_cluster(group)) return 0;
    const double own = objective_.mass(i), others = mass_[group] - (group == group_[i] ? own : 0);
    return objective_.penalty * own * (others + own / 2) + objective_.inlier_penalty / 2;
  }

  const double* scan(Vertex i);
  Label lightest();
  void count(Vertex i, Label group, int direction);

  const Objective& objective_;
  Label clusters_, groups_;
  Labelling group_;
  std::vector<Vertex> size_;
  std::vector<double> mass_;
  std::vector<uint64_t> hash_;
  uint64_t fingerprint_ = 0;
  double price_scale_ = 0;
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
