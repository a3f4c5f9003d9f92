// The objective's penalties, as a price that each vertex pays for the company that it keeps.
#pragma once

#include <cmath>
#include <vector>

#include "heuristics/contraction.hpp"

namespace sbmcert {

// A Price, as border.hpp describes. There is one coefficient for each mass of a vertex.
class Crowding {
 public:
  static constexpr bool kOpensParts = true;

  Crowding(Level level, std::span<const double> coefficients, Labels labels, Label clusters)
      : masses_(level.masses.data()),
        coefficients_(coefficients),
        terms_(coefficients.size()),
        totals_(clusters * terms_),
        sizes_(clusters) {
    for (Vertex i = 0; i < level.graph.n; ++i) count(i, labels[i], +1);
    for (Label k = clusters; k-- > 0;) {
      if (sizes_[k] == 0) empty_.push_back(k);
    }
  }

  Vertex size(Label k) const { return sizes_[k]; }
  void prefetch(Label k) const { __builtin_prefetch(&totals_[k * terms_]); }

  double join(Vertex i, Label to) const {
    if (terms_ == 1) return coefficients_[0] * masses_[i] * totals_[to];
    return product(masses_ + i * terms_, &totals_[to * terms_]);
  }

  double leave(Vertex i, Label from) const {
    if (terms_ == 1) return coefficients_[0] * masses_[i] * (masses_[i] - totals_[from]);
    return product(masses_ + i * terms_, masses_ + i * terms_) - join(i, from);
  }

  // An empty cluster, unless there is none or the vertex is alone already.
  Label spare(Label from, uint64_t = 0) const {
    return empty_.empty() || sizes_[from] == 1 ? from : empty_.back();
  }

  void move(Vertex i, Label from, Label to) {
    if (sizes_[to] == 0) empty_.erase(std::find(empty_.rbegin(), empty_.rend(), to).base() - 1);
    count(i, from, -1);
    count(i, to, +1);
    if (sizes_[from] == 0) empty_.push_back(from);
  }

  double total() const {
    double total = 0;
    for (size_t at = 0; at < totals_.size(); at += terms_) {
      total += product(&totals_[at], &totals_[at]) / 2;
    }
    return total;
  }

 private:
  double product(const double* first, const double* second) const {
    double sum = 0;
    for (size_t t = 0; t < terms_; ++t) sum += coefficients_[t] * first[t] * second[t];
    return sum;
  }

  void count(Vertex i, Label k, int direction) {
    sizes_[k] += direction;
    for (size_t t = 0; t < terms_; ++t) {
      double& total = totals_[k * terms_ + t];
      total = sizes_[k] ? total + direction * masses_[i * terms_ + t] : 0;
    }
  }

  const double* masses_;
  std::span<const double> coefficients_;
  size_t terms_;
  std::vector<double> totals_;
  std::vector<Vertex> sizes_;
  std::vector<Label> empty_;
};

}  // namespace sbmcert
