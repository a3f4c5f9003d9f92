// Binary max-heaps of vertices whose keys can change. A vertex is in at most one of them.
#pragma once

#include <vector>

#include "core/graph.hpp"

namespace sbmcert {

class Heaps {
 public:
  struct Entry {
    double key;
    Vertex vertex;
  };

  Heaps(Vertex n, Label count) : heaps_(count), place_(n, kAbsent) {}

  Label count() const { return static_cast<Label>(heaps_.size()); }
  // The children of entry k are entries 2k + 1 and 2k + 2.
  std::span<const Entry> operator[](Label heap) const { return heaps_[heap]; }
  bool holds(Vertex i) const { return place_[i] != kAbsent; }
  double key(Label heap, Vertex i) const { return heaps_[heap][place_[i]].key; }
  void reserve(Label heap, Vertex size) { heaps_[heap].reserve(size + 1); }

  void insert(Label heap, Vertex i, double key) {
    heaps_[heap].push_back({key, i});
    rise(heaps_[heap], heaps_[heap].size() - 1, {key, i});
  }

  void update(Label heap, Vertex i, double key) { replace(heaps_[heap], place_[i], {key, i}); }

  void erase(Label heap, Vertex i) {
    auto& entries = heaps_[heap];
    const Entry last = entries.back();
    entries.pop_back();
    if (last.vertex != i) replace(entries, place_[i], last);
    place_[i] = kAbsent;
  }

 private:
  static constexpr Vertex kAbsent = -1;

  void put(std::span<Entry> entries, size_t at, Entry entry) {
    entries[at] = entry;
    place_[entry.vertex] = static_cast<Vertex>(at);
  }

  void rise(std::span<Entry> entries, size_t at, Entry entry) {
    for (; at > 0 && entries[(at - 1) / 2].key < entry.key; at = (at - 1) / 2) {
      put(entries, at, entries[(at - 1) / 2]);
    }
    put(entries, at, entry);
  }

  void replace(std::span<Entry> entries, size_t at, Entry entry) {
    if (entry.key > entries[at].key) return rise(entries, at, entry);
    for (size_t child; (child = 2 * at + 1) < entries.size(); at = child) {
      child += child + 1 < entries.size() && entries[child + 1].key > entries[child].key;
      if (entries[child].key <= entry.key) break;
      put(entries, at, entries[child]);
    }
    put(entries, at, entry);
  }

  std::vector<std::vector<Entry>> heaps_;
  std::vector<Vertex> place_;
};

}  // namespace sbmcert
