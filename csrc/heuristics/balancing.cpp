#include "heuristics/balancing.hpp"

#include <cmath>
#include <numeric>

#include "heuristics/border.hpp"

namespace sbmcert {
namespace {

// stiffness * the sum of the squares by which parts are too heavy, or so light that others must be.
class Overload {
 public:
  static constexpr bool kOpensParts = false;
  double stiffness = 0;

  Overload(Level level, std::span<const double> capacities, Labels labels)
      : masses_(level.masses), room_(capacities.begin(), capacities.end()), bias_(room_.size()) {
    for (size_t i = 0; i < labels.size(); ++i) room_[labels[i]] -= masses_[i];
    slack_ = std::max(std::reduce(room_.begin(), room_.end()), 0.0);
    // Surface tension would empty a part that may be empty, and no border is left to refill it by.
    slack_ = std::min(slack_, 0.6 * std::ranges::max(capacities));
    for (const double mass : masses_) mean_mass_ += mass / masses_.size();
  }

  // The method of multipliers: a part that stays too heavy is charged as if it were heavier yet.
  void learn() {
    for (size_t k = 0; k < room_.size(); ++k) {
      bias_[k] = std::lerp(bias_[k], error(room_[k] + bias_[k]), 0.1);
    }
  }

  // From now on overload alone counts, and outweighs any cut.
  void harden() {
    stiffness *= 1e12;
    slack_ = HUGE_VAL;
    std::ranges::fill(bias_, 0);
  }

  double mean_mass() const { return mean_mass_ > 0 ? mean_mass_ : 1; }
  std::span<const double> room() const { return room_; }
  double price(std::span<const double> rooms) const {
    double total = 0;
    for (const double room : rooms) total += square(room);
    return stiffness * total;
  }

  double leave(Vertex i, Label from) const { return rise(from, masses_[i]); }
  double join(Vertex i, Label to) const { return rise(to, -masses_[i]); }
  Label spare(Label, uint64_t bits) const { return (bits >> 32) * room_.size() >> 32; }
  void move(Vertex i, Label from, Label to) {
    room_[from] += masses_[i];
    room_[to] -= masses_[i];
  }

 private:
  double error(double room) const { return room - std::min(std::max(room, 0.0), slack_); }
  double square(double room) const { return error(room) * error(room); }
  double rise(Label part, double freed) const {
    const double room = room_[part] + bias_[part];
    return stiffness * (square(room + freed) - square(room));
  }

  std::span<const double> masses_;
  std::vector<double> room_, bias_;
  double slack_ = 0, mean_mass_ = 0;
};

// An overloaded part raises its toll until a vertex would rather leave. If that overloads the next
// part, its toll rises in turn, and so the excess takes a cheap path to a part with room.
void auction(Border& border, Level level, Overload& overload, double step,
             const Deadline& deadline) {
  constexpr int kMostRounds = 150;
  const auto room = overload.room();
  std::vector<double> toll(room.size());
  for (int round = 0; round < kMostRounds && !deadline.passed(); ++round, step *= 1.04) {
    if (std::ranges::min(room) >= 0) return;
    for (size_t k = 0; k < room.size(); ++k) toll[k] += room[k] < 0 ? step : 0;
    const auto roomiest = static_cast<Label>(std::ranges::max_element(room) - room.begin());
    for (size_t at = 0, end = border.vertices().size(); at < end; ++at) {
      const Vertex i = border.vertices()[at];
      const auto links = border.links(i);
      const Label from = links[0].part;
      const double mass = level.masses[i];
      if (room[from] >= 0 || mass == 0) continue;
      Label to = from;
      double best = links[0].weight - toll[from] * mass;
      const auto offer = [&](Label part, double weight) {
        if (weight - toll[part] * mass > best) best = weight - toll[part] * mass, to = part;
      };
      for (const auto& link : links.subspan(1)) offer(link.part, link.weight);
      if (room[roomiest] >= mass) offer(roomiest, 0);
      if (to == from) continue;
      overload.move(i, from, to);
      border.move(i, to);
      if (border.is_late(deadline)) return;
    }
  }
}

}  // namespace

double anneal_within(Level level, std::span<const double> capacities, Labelling& labels,
                     Cooling cooling, bool strict, Random& random, const Deadline& deadline) {
  const Labelling before = labels;
  Border border(level.graph, labels, capacities.size());
  Overload overload(level, capacities, labels);
  const std::vector<double> first_room(overload.room().begin(), overload.room().end());
  const double pull = border.pull(), first_cut = border.cut(), mass = overload.mean_mass();

  // In these units, a part that is one vertex too heavy pays one typical pull. A price that
  // high would freeze the borders where there is no slack, so the auction sees to the last errors.
  const double unit = cooling.rigour * pull / mass / mass;
  // Where much is cut, a part that grows draws in ever more, unless the price rises faster.
  const double total = mass * level.graph.n;
  const double least = 2 * first_cut * capacities.size() / total / total;
  const double first_stiffness = least + unit * (capacities.size() == 2 ? 0.008 : 0.04);
  const double last_stiffness = least + unit * 0.1;

  // Where the border is most of the graph, coarse levels are dear and settle little.
  const double share = border.work() / (level.graph.entries() + level.graph.n + 1e4);
  const double sweeps = std::ceil(cooling.sweeps / std::max(1.0, (strict ? 1.5 : 3) * share));
  // Next to a hub that borders on thousands of parts, moves are dear.
  const double most_work = 10 * sweeps * (border.work() + 1000);
  for (int sweep = 0; sweep < sweeps && !border.is_late(deadline); ++sweep) {
    const double progress = std::max((sweep + 0.5) / sweeps, border.work() / most_work);
    if (progress >= 1) break;
    overload.stiffness = first_stiffness * std::pow(last_stiffness / first_stiffness, progress);
    border.sweep(overload, pull * cooling.heat * std::lerp(1, 0.27, progress), random, deadline);
    overload.learn();
  }

  overload.stiffness = last_stiffness;
  if (strict) {
    // If the heat did harm, the old labels are the better ones to bring within the capacities.
    if (sweeps > 0 &&
        border.gain() < overload.price(overload.room()) - overload.price(first_room)) {
      labels = before;
      cooling.sweeps = 0;
      return anneal_within(level, capacities, labels, cooling, strict, random, deadline);
    }
    overload.harden();
    auction(border, level, overload, 0.05 * pull / mass, deadline);
  }
  // A trace of heat lets ties move, which opens new gains.
  for (int sweep = 0; sweep < 3 && border.sweep(overload, 1e-6 * pull, random, deadline);) ++sweep;

  const double first = first_cut + overload.price(first_room);
  const double last = first_cut - border.gain() + overload.price(overload.room());
  if (first < last) labels = before;
  return std::min(first, last);
}

}  // namespace sbmcert
