// Arithmetic on rows of V, whose length is a multiple of four.
#pragma once

#include "core/simd.hpp"

namespace sbmcert {

using Quad = Vector<double, 4>;

inline Quad load_quad(const double* from) { return Quad{from[0], from[1], from[2], from[3]}; }
inline void store_quad(const Quad& quad, double* to) { __builtin_memcpy(to, &quad, 32); }
inline double sum_of(const Quad& quad) { return (quad[0] + quad[2]) + (quad[1] + quad[3]); }

inline double dot(const double* a, const double* b, int rank) {
  Quad sum = load_quad(a) * load_quad(b);
  for (int c = 4; c < rank; c += 4) sum += load_quad(a + c) * load_quad(b + c);
  return sum_of(sum);
}

// to += factor·from
inline void add_multiple(double* to, double factor, const double* from, int rank) {
  for (int c = 0; c < rank; c += 4) {
    store_quad(load_quad(to + c) + factor * load_quad(from + c), to + c);
  }
}

}  // namespace sbmcert
