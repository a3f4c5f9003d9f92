// Lists a model's competitors, each once. Trusted, as part of the exhaustive search.
#pragma once

#include <numeric>

#include "core/labels.hpp"
#include "heuristics/objective.hpp"

namespace sbmcert {

// Labels vertices in order. The groups are the clusters and then the outliers. Clusters of equal
// capacity are interchangeable, so they must receive their first vertices in order.
class Competitors {
 public:
  explicit Competitors(const Objective& objective)
      : fixed_(objective.fixes_sizes()),
        clusters_(objective.most_clusters()),
        capacity_(objective.sizes),
        labels_(objective.graph->n) {
    const Vertex n = objective.graph->n;
    const Vertex outliers = n - std::reduce(capacity_.begin(), capacity_.end());
    capacity_.resize(clusters_, n);
    if (objective.allows_outliers) capacity_.push_back(outliers);
    size_.resize(capacity_.size());
  }

  Labels labels() const { return labels_; }

  // Gives the first vertices the labels that `extend` once gave them.
  void start_with(Labels prefix) {
    std::ranges::copy(prefix, labels_.begin());
    std::ranges::fill(size_, 0);
    for (const Label group : prefix) ++size_[group];
  }

  // Calls visit() for each way to label the vertices first..end-1, given those before them.
  // Each vertex starts with the label that it last had, which makes the order a Gray code: with
  // free sizes and two clusters, the reflected binary one.
  template <class Visit>
  void extend(Vertex first, Vertex end, Visit&& visit) {
    if (first == end) return visit();
    const auto groups = static_cast<Label>(size_.size());
    for (Label turn = 0, group = labels_[first]; turn < groups; ++turn, ++group) {
      if (group == groups) group = 0;
      if (!has_room(group)) continue;
      labels_[first] = group;
      ++size_[group];
      extend(first + 1, end, visit);
      --size_[group];
    }
  }

  // All that the ways to label the remaining vertices depend on.
  void write_state(std::vector<Vertex>& state) const {
    state.assign(size_.begin(), size_.begin() + clusters_);
    if (fixed_) return;
    for (Vertex& size : state) size = size > 0;
  }

 private:
  bool has_room(Label group) const {
    if (size_[group] == capacity_[group]) return false;
    const bool follows_twin =
        group > 0 && group < clusters_ && capacity_[group - 1] == capacity_[group];
    return !follows_twin || size_[group - 1] > 0;
  }

  bool fixed_;
  Label clusters_;
  std::vector<Vertex> capacity_, size_;
  Labelling labels_;
};

}  // namespace sbmcert
