#include "core/multiply.hpp"

namespace sbmcert {

void multiply_block(const Graph& graph, const float* x, float* y, int64_t width) {
  const auto nothing = [](int64_t, int64_t, int64_t) {};
  // A row that straddles two cache lines would cost two misses.
  const bool aligned = reinterpret_cast<uintptr_t>(x) % sizeof(Lanes<float>) == 0;
  if (width == kLanes && aligned) return multiply(graph, x, y, graph.rows(), 0, nothing);
  Buffer<float> in(size_t(graph.n) * kLanes), out(in.size());
  for (int64_t first = 0; first < width; first += kLanes) {
    for (int64_t i = 0; i < graph.n; ++i)
      std::copy_n(x + i * width + first, kLanes, &in[i * kLanes]);
    multiply(graph, in.data(), out.data(), graph.rows(), 0,
             [&](int64_t, int64_t begin, int64_t end) {
               for (int64_t i = begin; i < end; ++i)
                 std::copy_n(&out[i * kLanes], kLanes, y + i * width + first);
             });
  }
}

}  // namespace sbmcert
