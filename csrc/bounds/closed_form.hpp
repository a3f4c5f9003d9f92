// The diagonal d* and the factors of B* of the closed-form dual points, in O(nr) from e(i, l).
// Not trusted: the checker assumes nothing about what these return.
#pragma once

#include "checker/operator.hpp"

namespace sbmcert {

// g_il = sign·e(i, l) − mass_i·price_l, the pull of cluster l on vertex i. That is (C ξ_l)_i, when
// price_l is the penalty times the mass of cluster l.
struct Pulls {
  Numbers counts;
  Labels labels;
  Label clusters, groups;
  double sign;
  Numbers mass, price;

  int64_t size() const { return std::ssize(labels); }
  double operator()(int64_t i, Label l) const {
    return sign * counts[i * groups + l] - mass[i] * price[l];
  }
};

struct Extremes {
  Buffer<double> own;    // g_ik; 0 for an outlier
  Buffer<double> rival;  // the greatest g_il over the other clusters; 0 if there is none
};

Extremes own_and_rival(const Pulls& pulls);

// The same from the rows of the graph, in O(m + n log r) and with no table, for any number of
// penalties. Where there is no other cluster, the rival is minus infinity.
Extremes pulls_by_rows(const Graph& graph, Labels labels, Label clusters, double sign,
                       const std::vector<std::pair<double, Numbers>>& penalties);

// The ν that makes S·count vanish, given that product without ν.
Buffer<double> balance_multipliers(Numbers row_sums, Numbers count);

struct Factors {
  Buffer<double> table;  // n by groups, as in Blocks
  Buffer<double> sums;   // of each column over each group
};

// f_il = (level_i − g_il)·weight_l + shift_kl for i in group k. Towards the outliers, f is
// `outside`.
Factors block_factors(const Pulls& pulls, Numbers level, Numbers weight, Numbers shift,
                      double outside);

}  // namespace sbmcert
