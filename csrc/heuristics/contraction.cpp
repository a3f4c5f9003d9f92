#include "heuristics/contraction.hpp"

#include <numeric>

namespace sbmcert {
namespace {

OwnedLevel allocate(Vertex n, size_t most_entries, bool weighted, size_t terms) {
  OwnedLevel level;
  level.graph.n = n;
  level.graph.offsets = Buffer<int64_t>(n + size_t{1});
  level.graph.offsets[0] = 0;
  level.graph.neighbours = Buffer<Vertex>(most_entries + 1);
  if (weighted) level.graph.weights = Buffer<double>(most_entries + 1);
  level.masses.resize(n * terms);
  return level;
}

}  // namespace

Members::Members(Labels labels, Label clusters) : starts_(clusters + 2), vertices_(labels.size()) {
  for (const Label label : labels) ++starts_[label + 2];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  for (Vertex i = 0; i < std::ssize(labels); ++i) vertices_[starts_[labels[i] + 1]++] = i;
}

Labelling singletons(Vertex n) {
  Labelling labels(n);
  std::iota(labels.begin(), labels.end(), 0);
  return labels;
}

OwnedLevel contract(Level fine, Labels block, Label blocks) {
  const size_t terms = fine.terms();
  const Members members(block, blocks);
  OwnedLevel coarse =
      allocate(blocks, std::min(fine.graph.entries(), int64_t{blocks} * blocks), true, terms);
  Vertex* neighbours = coarse.graph.neighbours.data();
  double* weights = coarse.graph.weights.data();
  struct Tally {
    double sum = 0;
    Label seen_by = -1;
  };
  std::vector<Tally> tallies(blocks);
  int64_t end = 0;
  for (Label b = 0; b < blocks; ++b) {
    int64_t listed = end;
    tallies[b].seen_by = b;
    for (const Vertex i : members[b]) {
      if (i % 4096 == 4095) poll_interrupt();
      for (size_t t = 0; t < terms; ++t) coarse.masses[b * terms + t] += fine.masses[i * terms + t];
      fine.graph.for_each_neighbour(i, [&](Vertex j, double weight) {
        Tally& tally = tallies[neighbours[listed] = block[j]];
        listed += std::exchange(tally.seen_by, b) != b;
        tally.sum += weight;
      });
    }
    tallies[b].sum = 0;
    // Sums of zero stay, since rounding could cancel one end of an edge and not the other.
    for (; end < listed; ++end) weights[end] = std::exchange(tallies[neighbours[end]].sum, 0);
    coarse.graph.offsets[b + 1] = end;
  }
  return coarse;
}

OwnedLevel induce(Level whole, std::span<const Vertex> vertices, std::span<Vertex> place) {
  const Graph& graph = whole.graph;
  const size_t terms = whole.terms();
  Vertex n = 0;
  size_t entries = 0;
  for (const Vertex i : vertices) {
    place[i] = n++;
    entries += graph.offsets[i + 1] - graph.offsets[i];
  }
  OwnedLevel part = allocate(n, entries, graph.weighted(), terms);
  int64_t end = 0;
  for (const Vertex i : vertices) {
    if (i % 4096 == 4095) poll_interrupt();
    std::copy_n(&whole.masses[i * terms], terms, &part.masses[place[i] * terms]);
    graph.for_each_neighbour(i, [&](Vertex j, double weight) {
      if (graph.weighted()) part.graph.weights[end] = weight;
      part.graph.neighbours[end] = place[j];
      end += place[j] >= 0;
    });
    part.graph.offsets[place[i] + 1] = end;
  }
  for (const Vertex i : vertices) place[i] = -1;
  return part;
}

Labelling labels_of_blocks(Labels labels, Labels block, Label blocks) {
  Labelling found(labels.empty() ? 0 : blocks);
  for (size_t i = 0; i < labels.size(); ++i) found[block[i]] = labels[i];
  return found;
}

Labelling labels_of_vertices(Labels block_labels, Labels block) {
  Labelling found(block.size());
  for (size_t i = 0; i < block.size(); ++i) found[i] = block_labels[block[i]];
  return found;
}

Labelling overlay(const Graph& graph, Labels first, Labels second) {
  Labelling piece(graph.n, -1);
  std::vector<Vertex> stack;
  Label pieces = 0;
  for (Vertex root = 0; root < graph.n; ++root) {
    if (piece[root] >= 0) continue;
    piece[root] = pieces;
    for (stack.push_back(root); !stack.empty();) {
      const Vertex i = stack.back();
      stack.pop_back();
      if (i % 4096 == 4095) poll_interrupt();
      graph.for_each_neighbour(i, [&](Vertex j, double weight) {
        if (piece[j] >= 0 || weight <= 0 || first[j] != first[i] || second[j] != second[i]) return;
        piece[j] = pieces;
        stack.push_back(j);
      });
    }
    ++pieces;
  }
  return piece;
}

}  // namespace sbmcert
