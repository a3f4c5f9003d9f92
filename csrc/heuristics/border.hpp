// A partition that knows which vertices have a neighbour in another part, and anneals those alone.
// On a mesh they are a small share of all, which makes thousands of sweeps affordable.
#pragma once

#include <array>
#include <bit>
#include <vector>

#include "core/labels.hpp"
#include "core/random.hpp"

namespace sbmcert {

// Quantiles of the exponential distribution. A Metropolis move passes if it loses less than the
// temperature times a random one of them.
extern const std::array<float, 4096> kAllowances;
extern const std::array<float, 64> kLogarithms;

// A `Price` is what the objective charges besides the weight cut. It has
//   double leave(i, from), join(i, to): the rise in price from each half of a move;
//   void move(i, from, to);
//   Label spare(from, bits): a part to try, although no neighbour may be in it.
class Border {
 public:
  // What a vertex shares with one part.
  struct Link {
    Label part;
    Vertex edges;
    double weight;
  };

  // Changes `labels`, which must outlive it.
  Border(const Graph& graph, Labelling& labels, Label parts);

  // The border, and the vertices with no edge. Some may have left it since the last sweep.
  std::span<const Vertex> vertices() const { return listed_; }
  // For a listed vertex: its own part, and then those of its neighbours.
  std::span<const Link> links(Vertex i) const { return {&links_[rows_[i].first], rows_[i].count}; }
  // The rise in weight inside parts so far.
  double gain() const { return gain_; }
  // Links touched so far.
  int64_t work() const { return work_; }
  // The typical pull on a vertex of the border in a random partition: the scale of temperatures.
  double pull() const;
  double cut() const;

  void move(Vertex i, Label to);

  // Offers each vertex of the border one move, and returns how many took it.
  template <class Price>
  int64_t sweep(Price& price, double temperature, Random& random, const Deadline& deadline) {
    int64_t moves = 0;
    size_t kept = 0, at = 0;
    for (const size_t end = listed_.size(); at < end && !is_late(deadline); ++at) {
      const Vertex i = listed_[at];
      const auto row = links(i);
      if (row.size() == 1 && row[0].edges > 0) {
        rows_[i].listed = false;
        continue;
      }
      listed_[kept++] = i;
      work_ += row.size();
      uint64_t bits = random.bits();
      const Label from = row[0].part;
      Label to = from;
      double best = row[0].weight + price.leave(i, from);
      // The luckiest of many offers beats a single one by the logarithm of their number.
      best += temperature * kLogarithms[std::min(row.size() - 1, kLogarithms.size() - 1)];
      const auto offer = [&](Label part, double weight) {
        const double luck = temperature * kAllowances[(bits = std::rotr(bits, 13)) % 4096];
        const double worth = weight - price.join(i, part) + luck;
        to = worth > best ? part : to;
        best = std::max(best, worth);
      };
      for (const Link& link : row.subspan(1)) offer(link.part, link.weight);
      if (Price::kOpensParts || row.size() == 1) {
        if (const Label spare = price.spare(from, bits); spare != from) offer(spare, 0);
      }
      if (to == from) continue;
      price.move(i, from, to);
      move(i, to);
      ++moves;
    }
    listed_.erase(listed_.begin() + kept, listed_.begin() + at);
    return moves;
  }

  // Looks at the clock only now and then.
  bool is_late(const Deadline& deadline) {
    constexpr int64_t kWorkBetweenLooks = 50'000;
    if (work_ < next_look_) return false;
    if (deadline.passed()) return true;
    next_look_ = work_ + kWorkBetweenLooks;
    return false;
  }

 private:
  struct Row {
    uint32_t first = 0;
    uint32_t count : 31 = 0;  // 0 until the vertex first comes to the border
    uint32_t listed : 1 = false;
  };

  void build(Vertex i);
  void list(Vertex i);

  const Graph& graph_;
  Labelling& labels_;
  std::vector<Row> rows_;
  Buffer<Link> links_;
  uint32_t links_used_ = 0;
  std::vector<Vertex> listed_;
  std::vector<Vertex> slot_;  // scratch, for each part
  double gain_ = 0;
  int64_t work_ = 0, next_look_ = 0;
};

}  // namespace sbmcert
