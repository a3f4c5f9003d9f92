// Preconditioned L-BFGS on a product of spheres, with updates of the multipliers in between.
#pragma once

#include "bounds/lagrangian.hpp"

namespace sbmcert {

struct Schedule {
  int64_t updates;     // of the multipliers
  int64_t iterations;  // before each update
  double tolerance;    // of the gradient's norm, which ends the iterations early
  double seconds;
};

struct Descent {
  int64_t evaluations;
  double gradient_norm;  // preconditioned, and relative to the sum of the curvatures
};

// Improves `v` in place. `curvature` estimates the Hessian's diagonal, one number for each row.
// The last evaluation of `lagrangian` is at the `v` returned.
Descent minimize(Lagrangian& lagrangian, double* v, Numbers curvature, const Schedule& schedule);

}  // namespace sbmcert
