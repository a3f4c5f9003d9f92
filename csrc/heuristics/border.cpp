#include "heuristics/border.hpp"

#include <cmath>

namespace sbmcert {

const std::array<float, 4096> kAllowances = [] {
  std::array<float, 4096> quantiles;
  for (size_t k = 0; k < quantiles.size(); ++k) {
    quantiles[k] = static_cast<float>(-std::log((k + 0.5) / quantiles.size()));
  }
  return quantiles;
}();

const std::array<float, 64> kLogarithms = [] {
  std::array<float, 64> logarithms{};
  for (size_t k = 1; k < logarithms.size(); ++k) logarithms[k] = static_cast<float>(std::log(k));
  return logarithms;
}();

Border::Border(const Graph& graph, Labelling& labels, Label parts)
    : graph_(graph),
      labels_(labels),
      rows_(graph.n),
      links_(std::min(graph.entries() + graph.n, int64_t{graph.n} * parts)),
      slot_(parts, -1) {
  for (Vertex i = 0; i < graph.n; ++i) {
    if (i % 4096 == 4095) poll_interrupt();
    Label differences = graph.offsets[i] == graph.offsets[i + 1];
    graph.for_each_neighbour(i, [&](Vertex j, double) { differences |= labels[j] ^ labels[i]; });
    if (!differences) continue;
    build(i);
    list(i);
  }
}

void Border::build(Vertex i) {
  Link* row = &links_[rows_[i].first = links_used_];
  const int64_t degree = graph_.offsets[i + 1] - graph_.offsets[i];
  links_used_ += std::min<int64_t>(degree + 1, std::ssize(slot_));
  Vertex count = 1;
  row[0] = {labels_[i], 0, 0};
  slot_[labels_[i]] = 0;
  graph_.for_each_neighbour(i, [&](Vertex j, double weight) {
    Vertex& slot = slot_[labels_[j]];
    if (slot < 0) row[slot = count++] = {labels_[j], 0, 0};
    ++row[slot].edges;
    row[slot].weight += weight;
  });
  for (const Link& link : std::span(row, count)) slot_[link.part] = -1;
  rows_[i].count = count;
  work_ += degree;
}

void Border::list(Vertex i) {
  if (rows_[i].listed) return;
  rows_[i].listed = true;
  listed_.push_back(i);
}

double Border::pull() const {
  constexpr size_t kSample = 128;
  double total = 0, count = 0;
  for (size_t at = 0; at < listed_.size(); at += listed_.size() / kSample + 1) {
    double square = 0;
    graph_.for_each_neighbour(listed_[at], [&](Vertex, double w) { square += w * w; });
    total += std::sqrt(square);
    count += square > 0;
  }
  return count ? total / count : 1;
}

double Border::cut() const {
  double total = 0;
  for (const Vertex i : listed_) {
    for (const Link& link : links(i).subspan(1)) total += link.weight;
  }
  return total / 2;
}

void Border::move(Vertex i, Label to) {
  const Label from = std::exchange(labels_[i], to);
  {
    Link *row = &links_[rows_[i].first], *end = row + rows_[i].count;
    const Link left = row[0];
    Link* joined = std::find_if(row + 1, end, [&](const Link& link) { return link.part == to; });
    row[0] = joined == end ? Link{to, 0, 0} : *joined;
    if (joined != end) *joined = *--end;
    if (left.edges > 0) *end++ = left;
    rows_[i].count = end - row;
    gain_ += row[0].weight - left.weight;
  }
  graph_.for_each_neighbour(i, [&](Vertex j, double weight) {
    if (rows_[j].count == 0) {
      build(j);
      return list(j);
    }
    Link *row = &links_[rows_[j].first], *end = row + rows_[j].count, *link = row;
    work_ += end - row;
    while (link->part != from) ++link;
    link->weight -= weight;
    if (--link->edges == 0) *link = link == row ? Link{from, 0, 0} : *--end;
    for (link = row; link != end && link->part != to;) ++link;
    if (link == end) {
      *end++ = {to, 1, weight};
      list(j);
    } else {
      ++link->edges;
      link->weight += weight;
    }
    rows_[j].count = end - row;
  });
}

}  // namespace sbmcert
