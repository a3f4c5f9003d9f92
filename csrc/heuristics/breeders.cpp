#include "heuristics/breeders.hpp"

#include <numeric>

#include "heuristics/clusterer.hpp"
#include "heuristics/greedy.hpp"
#include "heuristics/order.hpp"
#include "heuristics/score.hpp"

namespace sbmcert {
namespace {

double log_uniform(double least, double most, Random& random) {
  return least * std::pow(most / least, random.uniform());
}

// No one plan suits every graph, and a population thrives on variety.
Partitioner::Plan random_plan(Random& random) {
  return {.cooling = {.sweeps = log_uniform(40, 800, random),
                      .heat = log_uniform(0.2, 0.42, random),
                      .rigour = log_uniform(0.5, 15, random)},
          .coarsest = log_uniform(15, 200, random)};
}

// Annealing is dear, and pays only where the clusters are vague.
Clusterer::Plan sometimes_annealed(double least_heat, double most_heat, Random& random) {
  return {.heat = log_uniform(least_heat, most_heat, random),
          .sweeps = random.uniform() < 0.3 ? 20 : 0};
}

}  // namespace

PartitionBreeder::PartitionBreeder(const Objective& objective, Random& random,
                                   const Deadline& deadline)
    : objective_(objective),
      random_(random),
      deadline_(deadline),
      meshlike_(is_meshlike(*objective.graph)),
      loads_(objective.graph->n) {
  for (Vertex i = 0; i < objective.graph->n; ++i) loads_[i] = objective.load(i);
}

// Those that suit the labels or, with none, in random order.
std::vector<double> PartitionBreeder::capacities(Labels labels) {
  const Label parts = objective_.most_clusters();
  if (objective_.limit) {
    // Under a loose limit, fewer parts cut less.
    constexpr double kEnoughSlack = 1.03;
    const double limit = *objective_.limit, total = std::reduce(loads_.begin(), loads_.end());
    const double enough = labels.empty() ? std::ceil(kEnoughSlack * total / limit) : parts;
    return std::vector<double>(static_cast<size_t>(std::min<double>(parts, enough)), limit);
  }
  std::vector<Vertex> sizes =
      labels.empty() ? shuffled(parts, random_) : std::vector<Vertex>(parts);
  for (const Label label : labels) ++sizes[label];
  sizes = match_sizes(objective_, sizes);
  return {sizes.begin(), sizes.end()};
}

// By modularity.
Labelling PartitionBreeder::communities() {
  const Graph& graph = *objective_.graph;
  const double coefficient[] = {
      graph.total_weight > 0 ? log_uniform(0.5, 2, random_) / graph.total_weight : 0};
  Labelling labels = singletons(graph.n);
  Clusterer(coefficient, graph.n, random_, deadline_)
      .cycle({graph, graph.strengths.view()}, labels, {.splits = false});
  // Isolated vertices must stay free to join each other.
  for (Vertex i = 0; i < graph.n; ++i) labels[i] = graph.strengths[i] > 0 ? labels[i] : -1;
  return labels;
}

Labelling PartitionBreeder::finish(Labelling labels) {
  renumber(labels);
  // On a large mesh, tabu search has nothing to add.
  if (objective_.graph->n < kFewVertices || !meshlike_ ||
      !has_admissible_sizes(objective_, labels) || overload(objective_, labels) > 0) {
    Search(objective_, random_, deadline_).polish(labels);
    renumber(labels);
  }
  return labels;
}

Labelling PartitionBreeder::create(Partitioner::Plan plan, bool by_communities) {
  const Labelling fences = by_communities ? communities() : Labelling();
  return finish(Partitioner(plan, random_, deadline_).partition(level(), capacities({}), fences));
}

Labelling PartitionBreeder::refine(Labelling labels, Partitioner::Plan plan) {
  fold(objective_, labels);
  const Labelling fences = labels;
  Partitioner(plan, random_, deadline_).refine(level(), capacities(labels), labels, fences);
  return finish(std::move(labels));
}

Labelling PartitionBreeder::create() {
  const bool by_communities = random_.uniform() < (meshlike_ ? 0.25 : 0.75);
  return create(random_plan(random_), by_communities);
}

Labelling PartitionBreeder::cross(Labels first, Labels second) {
  Labelling labels(first.begin(), first.end());
  Partitioner(random_plan(random_), random_, deadline_)
      .refine(level(), capacities(labels), labels, overlay(*objective_.graph, first, second));
  return finish(std::move(labels));
}

Labelling ClusterBreeder::create() {
  const Level level{graph_, masses_.of_vertices};
  Clusterer clusterer(masses_.coefficients, graph_.n, random_, deadline_);
  Labelling labels = singletons(graph_.n);
  clusterer.cycle(level, labels, {});
  clusterer.cycle(level, labels, sometimes_annealed(0.03, 0.5, random_));
  clusterer.descend(level, labels);
  renumber(labels);
  return labels;
}

// What the parents agree on is contracted. On that small graph, the first is offered each cluster
// of the second, and of a partition made there from scratch.
Labelling ClusterBreeder::cross(Labels first, Labels second) {
  const Level level{graph_, masses_.of_vertices};
  Clusterer clusterer(masses_.coefficients, graph_.n, random_, deadline_);
  const Labelling piece = overlay(graph_, first, second);
  const Label pieces = std::ranges::max(piece) + 1;
  const OwnedLevel agreed = contract(level, piece, pieces);
  Labelling child = labels_of_blocks(first, piece, pieces), stranger = singletons(pieces);
  for (int cycle = 0; cycle < 2; ++cycle) clusterer.cycle(agreed, stranger, {});
  clusterer.transplant(agreed, child, stranger);
  clusterer.transplant(agreed, child, labels_of_blocks(second, piece, pieces));
  clusterer.cycle(agreed, child, {.heat = log_uniform(0.02, 0.2, random_), .sweeps = 10});
  Labelling labels = labels_of_vertices(child, piece);
  if (clusterer.cycle(level, labels, sometimes_annealed(0.01, 0.3, random_)))
    clusterer.descend(level, labels);
  renumber(labels);
  return labels;
}

}  // namespace sbmcert
