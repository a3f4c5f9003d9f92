// Adds up a flow, in whole numbers. For every partition, what one pass returns satisfies
//
//     served ≤ Σ over violated edges of their load + Σ over senders of rate·(mass of its cluster),
//
// since each unit served follows a walk from a sender to a vertex, and either the walk has a
// violated edge or both are in one cluster. With `closes_cycles`, each unit follows a cycle that
// has a violated edge in every partition, and the last sum is absent. That holds whatever the plan
// says.
//
// The walks are too many to store, so the plan gives the lengths under which they are short. Each
// edge has a backlog, which grows by its load and drains by its capacity, and its length follows
// its backlog. That turns later walks away from edges that earlier ones have filled.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "checker/walks.hpp"

namespace sbmcert {

struct FlowPlan {
  bool closes_cycles;
  std::vector<uint32_t> masses;  // of each vertex, or with `closes_cycles` of each edge

  // Senders come in groups, and send by way of the first of their group, its root. Each run of
  // kRoots groups is a batch. A pass takes the batches of the schedule, `width` at a time.
  std::vector<Vertex> senders;
  std::vector<uint32_t> rates;
  std::vector<int32_t> group_starts, schedule;
  int width;

  // As shares of kRadius, an edge's length is least_length + gain·backlog.
  std::vector<float> gains;
  std::vector<double> backlogs;
  float least_length, slack;
  double drain;  // in a pass, for each unit of capacity
};

struct Pass {
  uint64_t served = 0;
  std::vector<uint64_t> loads;
  // For each group, Σ mass·(1 - length of the walk) over what it serves. Only the router reads it.
  std::vector<float> closeness;
  int64_t work = 0;  // of the searches
};

class Flow {
 public:
  // Throws std::invalid_argument if the plan does not fit the network.
  Flow(const Network& network, FlowPlan plan);
  ~Flow();

  // After a pass that did not end, because of the deadline or of Ctrl-C, there is no other.
  std::optional<Pass> pass(const Deadline& deadline);

  const std::vector<double>& backlogs() const { return plan_.backlogs; }

 private:
  struct Delivery;
  class Courier;
  void set_lengths(double drained);

  const Network& network_;
  FlowPlan plan_;
  std::vector<uint32_t> node_masses_;
  std::vector<Length> lengths_;
  std::vector<Courier> couriers_;  // one for each thread
  bool is_broken_ = false;
};

}  // namespace sbmcert
