// Lists a problem's competitors, each once.
#pragma once

#include <numeric>

#include "core/labels.hpp"

namespace sbmcert {

// Exact sizes are capacities that add up to n.
struct Constraints {
  Vertex n;
  Label clusters;
  std::vector<int64_t> capacities;  // of the clusters, descending, and of the outliers if allowed
  std::vector<int64_t> weights;     // what each vertex takes of a capacity; not negative
};

// Labels vertices in order. The groups are the clusters and then the outliers. Clusters of equal
// capacity are interchangeable, so they must receive their first vertices in order.
class Competitors {
 public:
  explicit Competitors(const Constraints& constraints)
      : clusters_(constraints.clusters),
        capacity_(constraints.capacities),
        weight_(constraints.weights),
        total_(std::reduce(weight_.begin(), weight_.end())),
        load_(capacity_.size()),
        size_(capacity_.size()),
        labels_(constraints.n) {}

  Labels labels() const { return labels_; }

  // Gives the first vertices the labels that `extend` once gave them.
  void start_with(Labels prefix) {
    std::ranges::copy(prefix, labels_.begin());
    std::ranges::fill(size_, 0);
    std::ranges::fill(load_, 0);
    for (size_t i = 0; i < prefix.size(); ++i) ++size_[prefix[i]], load_[prefix[i]] += weight_[i];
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
      if (!has_room(group, weight_[first])) continue;
      labels_[first] = group;
      ++size_[group], load_[group] += weight_[first];
      extend(first + 1, end, visit);
      --size_[group], load_[group] -= weight_[first];
    }
  }

  // All that the ways to label the remaining vertices depend on: which clusters are in use, and
  // how much room each group has, as far as those vertices could fill it.
  void write_state(std::vector<int64_t>& state) const {
    const int64_t remaining = total_ - std::reduce(load_.begin(), load_.end());
    state.resize(size_.size());
    for (Label k = 0; k < std::ssize(state); ++k) {
      state[k] = 2 * std::min(capacity_[k] - load_[k], remaining) + (k < clusters_ && size_[k] > 0);
    }
  }

 private:
  bool has_room(Label group, int64_t weight) const {
    if (load_[group] + weight > capacity_[group]) return false;
    const bool follows_twin =
        group > 0 && group < clusters_ && capacity_[group - 1] == capacity_[group];
    return !follows_twin || size_[group - 1] > 0;
  }

  Label clusters_;
  std::vector<int64_t> capacity_, weight_;
  int64_t total_;
  std::vector<int64_t> load_, size_;
  Labelling labels_;
};

}  // namespace sbmcert
