// Steps that serve every objective. Untrusted: the caller checks what they return.
#pragma once

#include "heuristics/tabu.hpp"

namespace sbmcert {

// Above this, splitting clusters into blocks costs much more than a certificate does.
inline constexpr int64_t kCheapEntries = 2'000'000;
// Below this, tabu search does about as well as the multilevel methods.
inline constexpr Vertex kFewVertices = 500;

class Search {
 public:
  Search(const Objective& objective, Random& random, const Deadline& deadline)
      : objective_(objective), graph_(*objective.graph), random_(random), deadline_(deadline) {}

  // Makes any labelling admissible and locally optimal. If `hasty`, the tabu search is skipped
  // when no single move gains.
  void polish(Labelling& labels, bool hasty = false);
  // Moves and merges blocks of vertices, with no regard for sizes, limit or number of clusters.
  void move_blocks(Labelling& labels, bool split);
  // Anneals long borders on coarser graphs, where a few clusters of free sizes are wanted.
  void straighten(Labelling& labels);
  // Anneals any number of clusters if they are vague, where greedy moves stop far from the best.
  void sharpen(Labelling& labels);
  void drop_losing_clusters(Labelling& labels);
  // A polished labelling from scratch, or from a shaken copy of this one.
  Labelling restart(Labelling labels, bool from_scratch, bool annealed);

 private:
  void polish(Labelling& labels, TabuPlan plan, bool hasty);
  Objective relax();
  void shake(Labelling& labels);

  const Objective& objective_;
  const Graph& graph_;
  Random& random_;
  const Deadline& deadline_;
};

}  // namespace sbmcert
