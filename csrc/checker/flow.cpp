#include "checker/flow.hpp"

#include <algorithm>
#include <atomic>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "core/simd.hpp"

namespace sbmcert {
namespace {

// Under these, a lane's amounts add up to less than 2^32, and a batch's loads to less than 2^62.
constexpr uint64_t kMostMass = 1 << 30, kMostRate = 1 << 30, kMostSenders = 1 << 30;

struct alignas(64) Amounts {
  uint32_t lane[kRoots];
};

uint64_t dot(const Amounts& a, const Amounts& b) {
  uint64_t total = 0;
  for (int l = 0; l < kRoots; ++l) total += uint64_t{a.lane[l]} * b.lane[l];
  return total;
}

// Moves the chosen lanes of `source` to `target`, and returns them.
Amounts transfer(Amounts& source, Amounts& target, uint32_t lanes) {
  using Words = Vector<uint32_t, 8>;
  Amounts moved;
  for (int l = 0; l < kRoots; l += 8) {
    const auto at = [l](Amounts& amounts) { return reinterpret_cast<Words*>(amounts.lane + l); };
    *at(moved) = (Words{1, 2, 4, 8, 16, 32, 64, 128} << l & lanes) != 0 ? *at(source) : 0;
    *at(source) -= *at(moved);
    *at(target) += *at(moved);
  }
  return moved;
}

void require(bool condition) {
  if (!condition) throw std::invalid_argument("the flow does not fit the graph");
}

void add(uint64_t& total, uint64_t term) { require(!__builtin_add_overflow(total, term, &total)); }

void validate(const Network& network, const FlowPlan& plan) {
  const auto within = [](const auto& values, double least, double most) {
    return std::ranges::all_of(values, [=](double x) { return least <= x && x <= most; });
  };
  const auto sum = [](const auto& xs) {
    return std::accumulate(xs.begin(), xs.end(), uint64_t{0});
  };
  const auto& starts = plan.group_starts;
  require(std::ssize(plan.masses) == (plan.closes_cycles ? network.edges() : network.n()));
  require(plan.rates.size() == plan.senders.size() && plan.senders.size() < kMostSenders);
  require(sum(plan.masses) <= kMostMass && sum(plan.rates) <= kMostRate);
  require(within(plan.senders, 0, network.n() - 1));
  require(starts.size() > 1 && starts.front() == 0 && starts.back() == std::ssize(plan.senders));
  require(std::ranges::adjacent_find(starts, std::greater_equal()) == starts.end());
  require(within(plan.schedule, 0, (starts.size() - 2) / kRoots) && plan.width > 0);
  require(std::ssize(plan.gains) == network.edges() && plan.backlogs.size() == plan.gains.size());
  require(within(plan.gains, 0, 1e30) && within(plan.backlogs, 0, 1e200));
  require(within(std::array{plan.least_length, plan.slack}, 0, 1));
  require(0 <= plan.drain && plan.drain <= 1e200);
}

}  // namespace

// What one batch adds to a pass.
struct Flow::Delivery {
  uint64_t served;
  std::vector<std::pair<int32_t, uint64_t>> loads;
  std::array<float, kRoots> closeness;
  int64_t work;
};

// Sends one batch at a time. In lane l, an amount x stands for a flow of x·rates_[l].
class Flow::Courier {
 public:
  explicit Courier(const Flow& flow)
      : flow_(flow), network_(flow.network_), plan_(flow.plan_), walks_(network_) {}

  void deliver(int32_t batch, Delivery& delivery) {
    starts_ = std::span(plan_.group_starts).subspan(int64_t{batch} * kRoots);
    const int lanes = std::min<int64_t>(kRoots, std::ssize(starts_) - 1);
    roots_.resize(lanes);
    for (int l = 0; l < lanes; ++l) roots_[l] = sender(starts_[l]);
    walks_.grow(roots_, flow_.lengths_.data(), plan_.slack * kRadius);

    delivery.loads.clear();
    delivery.closeness = {};
    delivery.work = walks_.work();
    vectorized([&] {
      weigh_groups();
      const Amounts sent = plan_.closes_cycles ? place_cycles(delivery) : place_masses(delivery);
      const Amounts placed = place_senders(sent);
      carry_to_roots(delivery);
      for (int l = 0; l < lanes; ++l) {
        if (amount(roots_[l], l) != placed.lane[l]) throw std::logic_error("a flow went astray");
      }
      delivery.served = dot(sent, rates_);
    });
  }

 private:
  int32_t sender(int32_t at) const { return network_.node(plan_.senders[at]); }
  uint32_t& amount(int32_t node, int lane) { return amounts_[walks_.slot(node)].lane[lane]; }

  // Calls visit(node, rate) for each sender of a lane's group that has a walk to the root.
  template <class Visit>
  void for_each_sender(int lane, Visit&& visit) const {
    for (int32_t at = starts_[lane]; at < starts_[lane + 1]; ++at) {
      if (walks_.distance(sender(at), lane) < kRadius) visit(sender(at), uint64_t{plan_.rates[at]});
    }
  }

  // A group reaches less far by the mean length of its walks to the root.
  void weigh_groups() {
    rates_ = {}, reaches_ = {};
    for (int l = 0; l < std::ssize(roots_); ++l) {
      uint64_t detour = 0;
      for_each_sender(l, [&](int32_t node, uint64_t rate) {
        rates_.lane[l] += rate;
        detour += rate * walks_.distance(node, l);
      });
      if (rates_.lane[l] > 0) reaches_.lane[l] = kRadius - detour / rates_.lane[l];
    }
  }

  // Puts its mass on each node within reach, and returns each lane's total.
  Amounts place_masses(Delivery& delivery) {
    amounts_.resize(walks_.nodes().size());
    Amounts sent{};
    std::array<float, kRoots> closeness{};
    const Distances reaches = reaches_;
    for (size_t slot = 0; slot < amounts_.size(); ++slot) {
      const int32_t mass = flow_.node_masses_[walks_.nodes()[slot]];
      const Distances distances = walks_.distances(slot);
      Amounts here;
      for (int l = 0; l < kRoots; ++l) {
        const int32_t spare = reaches.lane[l] - distances.lane[l], taken = spare > 0 ? mass : 0;
        sent.lane[l] += here.lane[l] = taken;
        closeness[l] += static_cast<float>(taken) * spare;
      }
      amounts_[slot] = here;
    }
    delivery.closeness = closeness;
    return sent;
  }

  // The same for the far end of each short cycle through a root. Its closing edge is loaded too.
  Amounts place_cycles(Delivery& delivery) {
    amounts_.assign(walks_.nodes().size(), {});
    Amounts sent{};
    for (int l = 0; l < std::ssize(roots_); ++l) {
      for (const auto [head, edge] : network_.conflicts[roots_[l]]) {
        const int spare = reaches_.lane[l] - walks_.distance(head, l) - flow_.lengths_[edge];
        if (spare <= 0) continue;
        const uint32_t mass = plan_.masses[edge];
        amount(head, l) += mass;
        sent.lane[l] += mass;
        delivery.loads.emplace_back(edge, uint64_t{mass} * rates_.lane[l]);
        delivery.closeness[l] += static_cast<float>(mass) * spare;
      }
    }
    return sent;
  }

  // Each sender's share, rounded up, travels between it and its root. Returns the new totals.
  Amounts place_senders(const Amounts& sent) {
    Amounts placed = sent;
    for (int l = 0; l < std::ssize(roots_); ++l) {
      for_each_sender(l, [&](int32_t node, uint64_t rate) {
        if (rate == 0) return;
        const uint32_t share = (sent.lane[l] * rate + rates_.lane[l] - 1) / rates_.lane[l];
        amount(node, l) += share;
        placed.lane[l] += share;
      });
    }
    return placed;
  }

  // Undoing the steps, last first, takes each amount back along its walk.
  void carry_to_roots(Delivery& delivery) {
    const std::span<const Step> steps = walks_.steps();
    const Amounts rates = rates_;
    Amounts* const amounts = amounts_.data();
    delivery.loads.resize(delivery.loads.size() + steps.size());
    auto* load = delivery.loads.data() + delivery.loads.size() - steps.size();
    for (size_t at = steps.size(); at-- > 0;) {
      const Step step = steps[at];
      *load = {step.edge, dot(transfer(amounts[step.to], amounts[step.from], step.lanes), rates)};
      load += load->second > 0;
    }
    delivery.loads.resize(load - delivery.loads.data());
  }

  const Flow& flow_;
  const Network& network_;
  const FlowPlan& plan_;
  Walks walks_;
  std::span<const int32_t> starts_;
  std::vector<int32_t> roots_;
  Amounts rates_;
  Distances reaches_;
  std::vector<Amounts> amounts_;  // in each slot
};

Flow::Flow(const Network& network, FlowPlan plan)
    : network_(network), plan_(std::move(plan)), lengths_(network.edges()) {
  validate(network, plan_);
  if (!plan_.closes_cycles) {
    node_masses_.resize(network.nodes());
    for (Vertex v = 0; v < network.n(); ++v) node_masses_[network.node(v)] = plan_.masses[v];
  }
  set_lengths(0);
}

Flow::~Flow() = default;

void Flow::set_lengths(double drained) {
  const int least = 1 + static_cast<int>(plan_.least_length * kRadius);
  Ranges{network_.edges(), 32768}.run(network_.edges(), [&](int64_t, int64_t begin, int64_t end) {
    vectorized([=, backlogs = plan_.backlogs.data(), capacities = network_.capacities.data(),
                gains = plan_.gains.data(), lengths = lengths_.data()] {
      for (int64_t e = begin; e < end; ++e) {
        // No product is added to anything, so a fused multiply-add cannot change the walks.
        const double backlog = backlogs[e] - std::min(backlogs[e], drained * capacities[e]);
        const int extra = std::min<double>(backlog * gains[e] * kRadius, kRadius);
        backlogs[e] = backlog;
        lengths[e] = std::min<int>(least + extra, kRadius);
      }
    });
  });
}

std::optional<Pass> Flow::pass(const Deadline& deadline) {
  if (std::exchange(is_broken_, true)) return std::nullopt;
  const size_t batches = plan_.schedule.size(), width = std::min<size_t>(plan_.width, batches);
  const size_t threads = std::min<size_t>(thread_count(), width);
  while (couriers_.size() < threads) couriers_.emplace_back(*this);
  std::vector<Delivery> deliveries(width);
  Pass pass{0, std::vector<uint64_t>(network_.edges()),
            std::vector<float>(plan_.group_starts.size() - 1)};

  for (size_t first = 0; first < batches; first += width) {
    const size_t count = std::min(width, batches - first);
    std::atomic<size_t> next = 0;
    std::atomic<bool> is_late = false;
    parallel_for(threads, 200.0 * count * network_.edges(), [&](int64_t thread) {
      for (size_t at; (at = next++) < count && !is_late;) {
        couriers_[thread].deliver(plan_.schedule[first + at], deliveries[at]);
        if (deadline.passed()) is_late = true;
      }
    });
    if (is_late) return std::nullopt;
    for (size_t at = 0; at < count; ++at) {
      const Delivery& delivery = deliveries[at];
      add(pass.served, delivery.served);
      for (const auto& [edge, load] : delivery.loads) {
        add(pass.loads[edge], load);
        plan_.backlogs[edge] += load;
      }
      const size_t group = size_t{kRoots} * plan_.schedule[first + at];
      for (size_t l = 0; l < kRoots && group + l < pass.closeness.size(); ++l) {
        pass.closeness[group + l] = delivery.closeness[l] / kRadius;
      }
      pass.work += delivery.work;
    }
    set_lengths(plan_.drain * count / batches);
  }
  is_broken_ = false;
  return pass;
}

}  // namespace sbmcert
