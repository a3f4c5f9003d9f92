// Portable vector types, and the choice of instruction set at run time.
#pragma once

namespace sbmcert {

template <class T, int N>
struct VectorOf {
  // Element alignment, so that a vector can be loaded from any array.
  typedef T type __attribute__((vector_size(N * sizeof(T)), aligned(sizeof(T))));
};
template <class T, int N>
using Vector = typename VectorOf<T, N>::type;

#ifdef __x86_64__
template <class Body>
__attribute__((target("avx2,fma,bmi2,popcnt"), flatten)) auto run_with_avx2(Body& body) {
  return body();
}
#endif

// Runs `body`, with all that it calls inlined, compiled for the best instruction set present.
template <class Body>
auto vectorized(Body&& body) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
      __builtin_cpu_supports("bmi2")) {
    return run_with_avx2(body);
  }
#endif
  return body();
}

}  // namespace sbmcert
