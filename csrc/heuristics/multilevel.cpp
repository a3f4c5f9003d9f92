#include "heuristics/multilevel.hpp"

#include <numeric>

#include "heuristics/greedy.hpp"
#include "heuristics/tabu.hpp"

namespace sbmcert {
namespace {

// From single vertices, each that is still alone joins the best block of its own cluster.
Labelling gather_blocks(const Objective& objective, Labels clusters, double most_mass,
                        Random& random) {
  Objective unlimited = objective;
  unlimited.clusters = 0;
  Labelling alone(clusters.size());
  std::iota(alone.begin(), alone.end(), 0);
  Assignment blocks(unlimited, alone);
  int64_t turn = 0;
  for (const Vertex i : shuffled(objective.graph->n, random)) {
    if (++turn % 4096 == 0) poll_interrupt();
    if (blocks.size(blocks.group(i)) > 1) continue;
    const auto is_kin = [&](Label block) {
      return clusters[block] == clusters[i] && blocks.mass(block) + objective.mass(i) <= most_mass;
    };
    const Move move = blocks.best_move(i, is_kin, i);
    if (move.gain > blocks.noise(i)) blocks.apply(move);
  }
  return blocks.labels();
}

// One vertex for each block. Rows are left unsorted, which the searches do not mind.
Graph contract(const Graph& graph, Labels block, Label blocks) {
  std::vector<Vertex> first(blocks, -1), next(graph.n);
  for (Vertex i = graph.n; i-- > 0;) next[i] = std::exchange(first[block[i]], i);

  const size_t most_entries = std::min(graph.entries(), int64_t{blocks} * blocks) + 1;
  Graph coarse;
  coarse.n = blocks;
  coarse.offsets = Buffer<int64_t>(blocks + size_t{1}, 0);
  coarse.neighbours = Buffer<Vertex>(most_entries);
  coarse.weights = Buffer<double>(most_entries);
  std::vector<double> sums(blocks);
  std::vector<Label> seen_by(blocks, -1);
  int64_t end = 0;
  for (Label b = 0; b < blocks; ++b) {
    if (b % 1024 == 1023) poll_interrupt();
    int64_t listed = end;
    seen_by[b] = b;
    for (Vertex i = first[b]; i >= 0; i = next[i]) {
      graph.for_each_neighbour(i, [&](Vertex j, double weight) {
        const Label other = coarse.neighbours[listed] = block[j];
        listed += std::exchange(seen_by[other], b) != b;
        sums[other] += weight;
      });
    }
    sums[b] = 0;
    for (int64_t at = end; at < listed; ++at) {
      const Label other = coarse.neighbours[end] = coarse.neighbours[at];
      coarse.weights[end] = std::exchange(sums[other], 0);
      end += coarse.weights[end] != 0;
    }
    coarse.offsets[b + 1] = end;
  }
  coarse.summarize();
  return coarse;
}

// Blocks that hardly shrink the graph would make the recursion deep and costly.
bool shrinks(const Graph& graph, Label blocks) { return blocks < graph.n - graph.n / 32; }

// The same problem and partition, with one vertex for each block.
struct Level {
  Graph graph;
  std::vector<std::vector<double>> masses;  // for each penalty
  std::vector<int64_t> loads;
  Labelling labels;
  Objective objective;

  Level(const Objective& fine, Labels fine_labels, Labels block, Label blocks)
      : graph(contract(*fine.graph, block, blocks)),
        loads(fine.limit ? blocks : 0),
        labels(blocks),
        objective(fine) {
    for (Vertex i = 0; i < fine.graph->n; ++i) {
      if (fine.limit) loads[block[i]] += fine.load(i);
      labels[block[i]] = fine_labels[i];
    }
    objective.graph = &graph;
    objective.limit_weights = loads;
    objective.linears = {};
    const auto gather = [&](std::span<const double>& fine_masses) {
      auto& sums = masses.emplace_back(blocks);
      const Penalty penalty{.masses = fine_masses};
      for (Vertex i = 0; i < fine.graph->n; ++i) sums[block[i]] += penalty.mass(i);
      fine_masses = sums;
    };
    gather(objective.masses);
    for (Penalty& penalty : objective.further_penalties) gather(penalty.masses);
  }
};

void refine(Objective objective, Labelling& labels, double total_mass, Random& random,
            const Deadline& deadline) {
  const Graph& graph = *objective.graph;
  const double cluster_mass = total_mass / objective.clusters;
  const double density = 2 * graph.absolute_weight / total_mass / total_mass;
  if (graph.n > 8 * int64_t{objective.clusters} && !deadline.passed()) {
    const Objective cohesion{.graph = &graph,
                             .sign = objective.sign,
                             .penalty = density,
                             .masses = objective.masses,
                             .sizes = {}};
    const double most_mass = std::min(5 * total_mass / graph.n, cluster_mass / 6);
    Labelling block = gather_blocks(cohesion, labels, most_mass, random);
    if (const Label blocks = renumber(block);
        shrinks(graph, blocks) && blocks >= objective.clusters) {
      Level coarse(objective, labels, block, blocks);
      refine(coarse.objective, coarse.labels, total_mass, random, deadline);
      for (Vertex i = 0; i < graph.n; ++i) labels[i] = coarse.labels[block[i]];
    }
  }
  // A cluster that is a sixth too heavy pushes a vertex out as hard as all its edges hold it.
  if (!objective.targets.empty()) objective.penalty = 6.0 * objective.clusters * density;
  Assignment assignment(objective, labels);
  descend(assignment, random, deadline);
  const auto patience =
      static_cast<int64_t>(200 + 10 * std::sqrt(1.0 * graph.n * objective.clusters));
  tabu_search(assignment, {patience, 3 + graph.n / 20}, random, deadline);
  labels = assignment.labels();
}

}  // namespace

bool multilevel_cycle(const Objective& objective, Labelling& labels, bool split, Random& random,
                      const Deadline& deadline) {
  const Graph& graph = *objective.graph;
  bool moved = false;
  {
    Assignment assignment(objective, labels);
    moved = descend(assignment, random, deadline);
    labels = assignment.labels();
  }
  renumber(labels);
  if (deadline.passed()) return moved;

  Labelling block = split ? gather_blocks(objective, labels, HUGE_VAL, random) : labels;
  Label blocks = renumber(block);
  if (!shrinks(graph, blocks)) blocks = renumber(block = labels);
  if (blocks == graph.n) return moved;

  Level coarse(objective, labels, block, blocks);
  if (!multilevel_cycle(coarse.objective, coarse.labels, split, random, deadline)) return moved;
  for (Vertex i = 0; i < graph.n; ++i) labels[i] = coarse.labels[block[i]];
  return true;
}

void refinement_cycle(const Objective& objective, Labelling& labels, Random& random,
                      const Deadline& deadline) {
  Objective soft = objective;
  std::vector<double> targets;
  if (objective.fixes_sizes()) {
    std::vector<Vertex> sizes(objective.clusters);
    for (const Label label : labels) ++sizes[label];
    sizes = match_sizes(objective, sizes);
    targets.assign(sizes.begin(), sizes.end());
    soft.sizes.clear();
    soft.masses = {};
    soft.further_penalties.clear();
    soft.targets = targets;
  }
  refine(soft, labels, objective.graph->n, random, deadline);
}

}  // namespace sbmcert
