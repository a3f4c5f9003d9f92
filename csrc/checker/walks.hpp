// Nearly shortest walks from 32 roots at once, one root in each SIMD lane.
//
// A bound rests on one thing here: each Step is an arc of the network. Which arcs they are decides
// only how good the bound is. docs/certificates.md fixes the order, so that a saved flow comes out
// the same in every release.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "checker/network.hpp"

namespace sbmcert {

inline constexpr int kRoots = 32;

// Walks are shorter than kRadius, and no edge is longer, so a sum of the two fits.
using Length = int16_t;
inline constexpr Length kRadius = 16383;

struct alignas(64) Distances {
  Length lane[kRoots];
};

// In the lanes whose bits are set, the walk to slot `to` became that to slot `from`, then `edge`.
struct Step {
  int32_t from, to, edge;
  uint32_t lanes;
};

class Walks {
 public:
  explicit Walks(const Network& network) : network_(network), slots_(network.nodes(), kNoSlot) {}

  // A walk replaces another only if it is shorter by more than `slack` and 1/16 of its last edge.
  // That saves most second visits, and evens out the loads.
  void grow(std::span<const int32_t> roots, const Length* lengths, Length slack);

  // Each node that was reached has a slot: 0, 1, ...
  std::span<const int32_t> nodes() const { return nodes_; }
  int32_t slot(int32_t node) const { return slots_[node]; }
  const Distances& distances(int32_t slot) const { return distances_[slot]; }
  // kRadius if there is no walk.
  Length distance(int32_t node, int lane) const {
    return slots_[node] == kNoSlot ? kRadius : distances_[slots_[node]].lane[lane];
  }
  std::span<const Step> steps() const { return {steps_.data(), step_count_}; }
  // In units of the time that an arc takes to scan.
  int64_t work() const { return arcs_scanned_ + 22 * step_count_; }

 private:
  static constexpr int32_t kNoSlot = -1;
  static constexpr int kBucketWidth = 64, kBuckets = kRadius / kBucketWidth + 1;

  int32_t reach(int32_t node);
  void enqueue(int32_t slot, int bucket);
  void scan(int32_t from, int bucket, const Length* lengths, Length slack);

  const Network& network_;
  std::vector<int32_t> slots_, nodes_;
  std::vector<Distances> distances_;
  std::vector<Step> steps_;
  size_t step_count_ = 0, arcs_scanned_ = 0;
  // Slots wait by their least distance in any lane.
  std::array<std::vector<int32_t>, kBuckets> buckets_;
  std::vector<int32_t> waits_in_;  // kBuckets if in none
};

}  // namespace sbmcert
