#include "bounds/gather.hpp"

#include <algorithm>
#include <deque>

#include "checker/walks.hpp"

namespace sbmcert {
namespace {

// Dijkstra's search, at a cost that depends only on what it visits.
class Neighbourhood {
 public:
  Neighbourhood(const Network& network, std::span<const float> lengths)
      : network_(network), lengths_(lengths), distances_(network.n(), kFar) {}

  enum class Next { kExpand, kSkip, kStop };

  // Calls visit(vertex) in order of distance from `start`, out to `radius`.
  template <class Visit>
  void explore(Vertex start, float radius, Visit&& visit) {
    poll_interrupt();
    for (const Vertex v : touched) distances_[v] = kFar;
    touched.clear(), heap_.clear();
    for (offer(start, 0); !heap_.empty();) {
      std::ranges::pop_heap(heap_, std::greater());
      const auto [distance, v] = heap_.back();
      heap_.pop_back();
      if (distance > distances_[v]) continue;
      const Next next = visit(v);
      if (next == Next::kStop) return;
      if (next == Next::kSkip) continue;
      for (const Arc arc : network_.arcs[network_.node(v)]) {
        const float further = distance + lengths_[arc.edge] + 1.0f / kRadius;
        if (further <= radius) offer(network_.vertex(arc.head), further);
      }
    }
  }

  std::vector<Vertex> touched;

 private:
  static constexpr float kFar = 1e30f;

  void offer(Vertex v, float distance) {
    if (distance >= distances_[v]) return;
    if (distances_[v] == kFar) touched.push_back(v);
    distances_[v] = distance;
    heap_.emplace_back(distance, v);
    std::ranges::push_heap(heap_, std::greater());
  }

  const Network& network_;
  std::span<const float> lengths_;
  std::vector<float> distances_;
  std::vector<std::pair<float, Vertex>> heap_;
};

}  // namespace

Groups gather(const Network& network, std::span<const float> lengths,
              std::span<const Vertex> candidates, std::span<const double> demands,
              std::span<const double> rooms, double radius) {
  using Next = Neighbourhood::Next;
  constexpr int32_t kNone = -1;
  Neighbourhood around(network, lengths);

  Groups groups;
  std::vector<char> taken(network.n(), true);
  for (const Vertex candidate : candidates) taken[candidate] = false;
  std::vector<int32_t> rooted(network.n(), kNone);
  for (const Vertex root : candidates) {
    if (taken[root]) continue;
    rooted[root] = std::ssize(groups.starts) - 1;
    double room = rooms[root];
    around.explore(root, radius, [&](Vertex v) {
      if (taken[v]) return Next::kSkip;
      if (v != root && demands[v] > room) return Next::kSkip;
      if (v != root) room -= demands[v];
      taken[v] = true;
      groups.members.push_back(v);
      return Next::kExpand;
    });
    groups.starts.push_back(std::ssize(groups.members));
  }

  Groups batched;
  std::deque<Vertex> border;
  // A stranded root would search the whole graph for company.
  const size_t most_touched = 64 * kRoots * (groups.members.size() / groups.starts.size() + 1);
  const auto add = [&](Vertex v) {
    const Next onward = around.touched.size() < most_touched ? Next::kExpand : Next::kSkip;
    if (rooted[v] == kNone) return onward;
    const auto members = groups.members.begin();
    batched.members.insert(batched.members.end(), members + groups.starts[rooted[v]],
                           members + groups.starts[rooted[v] + 1]);
    batched.starts.push_back(std::ssize(batched.members));
    rooted[v] = kNone;
    return (batched.starts.size() - 1) % kRoots == 0 ? Next::kStop : onward;
  };
  // Each batch starts at the border of the earlier ones, which leaves few roots stranded.
  for (const Vertex candidate : candidates) {
    for (border.push_back(candidate); !border.empty(); border.pop_front()) {
      if (rooted[border.front()] == kNone) continue;
      around.explore(border.front(), 1, add);
      for (const Vertex v : around.touched) {
        if (rooted[v] != kNone) border.push_back(v);
      }
    }
  }
  return batched;
}

std::vector<double> mass_by_hops(const Network& network, Vertex start,
                                 std::span<const double> masses, double most) {
  std::vector<double> found;
  std::vector<bool> seen(network.nodes());
  std::vector<int32_t> level{network.node(start)}, next;
  for (seen[level[0]] = true; !level.empty() && most > 0; level.swap(next), next.clear()) {
    poll_interrupt();
    found.push_back(0);
    for (const int32_t node : level) {
      if (node % network.copies == 0) found.back() += masses[network.vertex(node)];
      for (const Arc arc : network.arcs[node]) {
        if (!seen[arc.head]) seen[arc.head] = true, next.push_back(arc.head);
      }
    }
    most -= found.back();
  }
  return found;
}

ClosingEdges closing_edges(const Network& network, Labels sides) {
  ClosingEdges closing{std::vector<double>(network.edges()), std::vector<double>(network.n())};
  for (Vertex v = 0; v < network.n(); ++v) {
    for (const auto [head, edge] : network.conflicts[network.node(v)]) {
      const bool is_attractive = head % network.copies,
                 is_cut = sides[v] != sides[network.vertex(head)];
      if (network.copies == 2 && is_attractive != is_cut) continue;
      closing.at_vertex[v] += closing.of_edge[edge] = network.capacities[edge];
    }
  }
  return closing;
}

}  // namespace sbmcert
