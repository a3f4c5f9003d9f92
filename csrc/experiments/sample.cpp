// Each vertex draws its higher neighbours, in order, from its own random stream. Rows therefore
// need no sorting, and mirroring them in vertex order leaves the lower halves sorted too.
#include "experiments/sample.hpp"

#include <cmath>
#include <vector>

#include "core/random.hpp"

namespace sbmcert {
namespace {

enum Purpose : uint64_t { kShuffle, kEdges, kSigns };

uint64_t seed_for(Purpose purpose, uint64_t seed) { return Random(seed, purpose).bits(); }

// Tosses a coin at each of a range of positions, by jumping from one success to the next.
class Coin {
 public:
  explicit Coin(double probability) : possible_(probability > 0) {
    if (possible_) scale_ = 1 / std::log1p(-probability);
  }

  template <class Visit>
  void for_each_success(int64_t begin, int64_t end, Random& random, Visit&& visit) const {
    if (!possible_) return;
    for (int64_t at = begin;; ++at) {
      const double failures = std::log(1 - random.uniform()) * scale_;
      if (!(failures < end - at)) return;
      visit(at += static_cast<int64_t>(failures));
    }
  }

 private:
  bool possible_;
  double scale_ = 0;
};

// The members of each cluster in increasing order, one cluster after another.
struct Members {
  std::vector<Vertex> vertices, position, end;

  Members(Labels labels, Label clusters)
      : vertices(labels.size()), position(labels.size()), end(clusters + size_t{1}) {
    for (const Label label : labels) {
      if (label != kOutlier) ++end[label + 1];
    }
    for (Label k = 0; k < clusters; ++k) end[k + 1] += end[k];
    for (Vertex i = 0; i < std::ssize(labels); ++i) {
      if (labels[i] != kOutlier) vertices[position[i] = end[labels[i]]++] = i;
    }
  }
};

struct UpperRows {
  Ranges ranges;
  std::vector<std::vector<Vertex>> chunks;  // the rows of each range, end to end
  std::vector<Vertex> length;

  // Calls visit(i, row) for the rows of one range.
  template <class Visit>
  void for_each_row(int64_t chunk, Visit&& visit) const {
    const Vertex* row = chunks[chunk].data();
    const int64_t end = std::min(ranges.size, (chunk + 1) * ranges.length);
    for (Vertex i = chunk * ranges.length; i < end; row += length[i++]) {
      visit(i, std::span(row, length[i]));
    }
  }
};

UpperRows draw_upper_rows(Labels labels, Label clusters, double p, double q, uint64_t seed) {
  const int64_t n = labels.size();
  const Members members(labels, clusters);
  const Coin inside(p), between(q);
  UpperRows upper{{n, 1024}, {}, std::vector<Vertex>(n)};
  upper.chunks.resize(upper.ranges.count());
  const double work = 5.0 * n * n * (p / clusters + q);
  upper.ranges.run(work, [&](int64_t chunk, int64_t begin, int64_t end) {
    std::vector<Vertex> rows, mates, strangers;
    for (int64_t i = begin; i < end; ++i) {
      Random random(seed, i);
      const Label own = labels[i];
      mates.clear();
      strangers.clear();
      if (own != kOutlier) {
        inside.for_each_success(members.position[i] + 1, members.end[own], random,
                                [&](int64_t at) { mates.push_back(at); });
        // A loop of its own, in which the cache misses overlap.
        for (Vertex& mate : mates) mate = members.vertices[mate];
      }
      between.for_each_success(i + 1, n, random, [&](int64_t j) { strangers.push_back(j); });
      if (own != kOutlier) std::erase_if(strangers, [&](Vertex j) { return labels[j] == own; });
      upper.length[i] = mates.size() + strangers.size();
      rows.resize(rows.size() + upper.length[i]);
      std::ranges::merge(mates, strangers, rows.end() - upper.length[i]);
    }
    upper.chunks[chunk].assign(rows.begin(), rows.end());
  });
  return upper;
}

// Calls visit(i, j) for each edge i < j, in the order of i. One thread sees all edges of a j.
template <class Visit>
void for_each_mirror(const UpperRows& upper, int64_t edges, Visit&& visit) {
  const int64_t parts = edges < 100'000 ? 1 : thread_count();
  parallel_for(parts, 4.0 * edges, [&](int64_t part) {
    const auto border = [&](double k) { return Vertex(upper.ranges.size * std::sqrt(k / parts)); };
    const Vertex low = border(part), high = border(part + 1);
    std::vector<std::pair<Vertex, Vertex>> mine;
    for (int64_t chunk = 0; chunk * upper.ranges.length < high; ++chunk) {
      // Filtering without branches first lets the cache misses of the visits overlap.
      mine.resize(std::max(mine.size(), upper.chunks[chunk].size() + 1));
      size_t count = 0;
      upper.for_each_row(chunk, [&](Vertex i, std::span<const Vertex> row) {
        for (const Vertex j : row) {
          mine[count] = {i, j};
          count += (j >= low) & (j < high);
        }
      });
      for (const auto& [i, j] : std::span(mine.data(), count)) visit(i, j);
      poll_interrupt();
    }
  });
}

Graph mirror(const UpperRows& upper) {
  Graph graph;
  graph.n = upper.ranges.size;
  int64_t edges = 0;
  for (const auto& chunk : upper.chunks) edges += chunk.size();
  Buffer<int64_t> cursor(graph.n, 0);
  for_each_mirror(upper, edges, [&](Vertex, Vertex j) { ++cursor[j]; });
  graph.offsets = Buffer<int64_t>(graph.n + size_t{1});
  graph.offsets[0] = 0;
  for (Vertex i = 0; i < graph.n; ++i) {
    graph.offsets[i + 1] = graph.offsets[i] + cursor[i] + upper.length[i];
    cursor[i] = graph.offsets[i];
  }
  graph.neighbours = Buffer<Vertex>(2 * edges);
  Vertex* neighbours = graph.neighbours.data();
  parallel_for(upper.ranges.count(), edges, [&](int64_t chunk) {
    upper.for_each_row(chunk, [&](Vertex i, std::span<const Vertex> row) {
      std::ranges::copy_backward(row, neighbours + graph.offsets[i + 1]);
    });
  });
  for_each_mirror(upper, edges, [&](Vertex i, Vertex j) { neighbours[cursor[j]++] = i; });
  return graph;
}

// A sign is a function of the seed and the pair, so both of its rows agree on it.
void add_signs(Graph& graph, Labels labels, double flip, uint64_t seed) {
  graph.weights = Buffer<double>(graph.entries());
  graph.rows().run(3.0 * graph.entries(), [&](int64_t, int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      for (int64_t e = graph.offsets[i]; e < graph.offsets[i + 1]; ++e) {
        const int64_t j = graph.neighbours[e];
        const bool flipped = Random(seed, std::min(i, j) << 32 | std::max(i, j)).uniform() < flip;
        graph.weights[e] = 2 * int{(labels[i] == labels[j]) != flipped} - 1;
      }
    }
  });
}

}  // namespace

Buffer<Label> shuffled_labels(Vertex n, std::span<const Vertex> sizes, uint64_t seed) {
  Buffer<Label> labels(n, kOutlier);
  Label* next = labels.data();
  for (Label k = 0; k < std::ssize(sizes); ++k) next = std::fill_n(next, sizes[k], k);
  Random random(seed_for(kShuffle, seed));
  for (Vertex i = 1; i < n; ++i) std::swap(labels[i], labels[random.below(i + 1)]);
  return labels;
}

Graph sample_graph(Labels labels, Label clusters, double p, double q, std::optional<double> flip,
                   uint64_t seed) {
  Graph graph = mirror(draw_upper_rows(labels, clusters, p, q, seed_for(kEdges, seed)));
  if (flip) add_signs(graph, labels, *flip, seed_for(kSigns, seed));
  graph.summarize();
  return graph;
}

}  // namespace sbmcert
