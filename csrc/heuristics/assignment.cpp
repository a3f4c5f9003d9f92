#include "heuristics/assignment.hpp"

#include "core/counts.hpp"
#include "core/random.hpp"

namespace sbmcert {

Assignment::Assignment(const Objective& objective, Labels labels)
    : objective_(objective),
      plain_(objective.further_penalties.empty() && !objective.limit &&
             (objective.linears.empty() || !objective.allows_outliers)),
      linear_(objective.allows_outliers ? objective.common_linear : 0),
      clusters_(objective.most_clusters()),
      groups_(clusters_ + objective.allows_outliers),
      group_(labels.size()),
      size_(groups_),
      mass_(groups_),
      further_mass_(groups_ * objective.further_penalties.size()),
      load_(objective.limit ? groups_ : 0),
      hash_(groups_) {
  const Vertex n = graph().n;
  for (Vertex i = 0; i < n; ++i) {
    const Label group = group_[i] = group_of(labels[i], groups_);
    ++size_[group];
    mass_[group] += objective.mass(i);
    hash_[group] += mix(i + 1);
    price_scale_ += std::abs(objective.penalty * objective.mass(i));
    if (!plain_) count_further(i, group, +1);
  }
  for (Label k = 0; k < clusters_; ++k) fingerprint_ += mix(hash_[k]);
  for (const Penalty& penalty : objective.further_penalties) {
    double& scale = further_price_scale_.emplace_back();
    for (Vertex i = 0; i < n; ++i) scale += std::abs(penalty.coefficient * penalty.mass(i));
  }

  if (groups_ > kMostTableColumns) {
    row_.resize(groups_);
    touched_.resize(graph().max_degree + 1);
    for (Label k = clusters_; k-- > 0;) {
      if (size_[k] == 0) emptied_.push_back(k);
      if (is_lighter(k, lightest_)) lightest_ = k;
    }
    return;
  }
  table_ = count_edges(graph(), labels, groups_).to_group;
  if (objective.sign < 0) {
    for (size_t at = 0; at < table_.size(); ++at) table_[at] = -table_[at];
  }
  if (objective.allows_outliers) {
    for (size_t at = clusters_; at < table_.size(); at += groups_) table_[at] = 0;
  }
}

Labelling Assignment::labels() const {
  Labelling labels = group_;
  if (groups_ > clusters_) std::ranges::replace(labels, clusters_, kOutlier);
  return labels;
}

double Assignment::further_scale(Vertex i) const {
  double scale = objective_.allows_outliers ? std::abs(objective_.linear(i)) : 0;
  for (size_t t = 0; t < further_price_scale_.size(); ++t) {
    scale += further_price_scale_[t] * std::abs(objective_.further_penalties[t].mass(i));
  }
  return scale;
}

double Assignment::merge_price(Label first, Label second) const {
  double price = objective_.penalty * mass_[first] * mass_[second];
  const size_t terms = objective_.further_penalties.size();
  for (size_t t = 0; t < terms; ++t) {
    price += objective_.further_penalties[t].coefficient * further_mass_[first * terms + t] *
             further_mass_[second * terms + t];
  }
  return price;
}

const double* Assignment::scan(Vertex i) {
  double* row = row_.data();
  Label* touched = touched_.data();
  for (size_t at = 0; at < touched_count_; ++at) row[touched[at]] = 0;
  size_t count = 0;
  const double sign = objective_.sign;
  // A sum that passes through zero lists its group twice, which does no harm.
  graph().for_each_neighbour(i, [&](Vertex j, double weight) {
    const Label group = touched[count] = group_[j];
    count += row[group] == 0;
    row[group] += sign * weight;
  });
  if (groups_ > clusters_) row[clusters_] = 0;
  touched_count_ = count;
  work_ += graph().offsets[i + 1] - graph().offsets[i] + 1;
  return row;
}

// An empty cluster if there is one, and otherwise a light one.
Label Assignment::lightest() {
  while (!emptied_.empty() && size_[emptied_.back()] > 0) emptied_.pop_back();
  if (!emptied_.empty()) return emptied_.back();
  if (++probe_ == clusters_) probe_ = 0;
  if (is_lighter(probe_, lightest_)) lightest_ = probe_;
  return lightest_;
}

void Assignment::count_further(Vertex i, Label group, int direction) {
  if (objective_.limit) load_[group] += direction * objective_.load(i);
  double* mass = further_mass_.data() + group * objective_.further_penalties.size();
  for (const Penalty& penalty : objective_.further_penalties) {
    *mass = size_[group] ? *mass + direction * penalty.mass(i) : 0;
    ++mass;
  }
}

void Assignment::count(Vertex i, Label group, int direction) {
  size_[group] += direction;
  mass_[group] += direction * objective_.mass(i);
  if (size_[group] == 0) mass_[group] = 0;
  if (!plain_) count_further(i, group, direction);
  if (!is_cluster(group)) return;
  fingerprint_ -= mix(hash_[group]);
  hash_[group] += direction * mix(i + 1);
  fingerprint_ += mix(hash_[group]);
  if (size_[group] == 0 && !has_table()) emptied_.push_back(group);
}

void Assignment::apply(const Move& move) {
  const Vertex i = move.vertex;
  const Label from = group_[i], to = move.to;
  count(i, from, -1);
  count(i, to, +1);
  group_[i] = to;
  work_ += graph().offsets[i + 1] - graph().offsets[i] + 8;
  if (!has_table()) return;
  const double leaves = is_cluster(from) * objective_.sign,
               joins = is_cluster(to) * objective_.sign;
  double* table = table_.data();
  const size_t width = groups_;
  graph().for_each_neighbour(i, [&](Vertex j, double weight) {
    table[j * width + from] -= leaves * weight;
    table[j * width + to] += joins * weight;
  });
}

}  // namespace sbmcert
