// Only V is kept in double precision. The history is in single, in coordinates where the
// preconditioner is the identity, and the two-loop recursion runs on its inner products. So an
// iteration reads the history twice, whatever its length.
#include "bounds/minimize.hpp"

#include <array>
#include <cmath>
#include <numeric>

#include "bounds/rows.hpp"

namespace sbmcert {
namespace {

constexpr int kMostMemory = 8;
using Floats = Lanes<float>;

class History {
 public:
  History(int64_t size, int memory)
      : gradient(padded(size), 0.0f),
        next_gradient(padded(size), 0.0f),
        direction(padded(size), 0.0f),
        spans_{padded(size), 1 << 13},
        memory_(memory) {
    for (int slot = 0; slot < memory; ++slot) {
      s_[slot] = Buffer<float>(padded(size), 0.0f);
      y_[slot] = Buffer<float>(padded(size));
    }
  }

  Buffer<float> gradient, next_gradient, direction;
  double squared_norm = 0;

  void forget() { length_ = 0; }
  bool empty() const { return length_ == 0; }

  // Sets `direction`, and returns its inner product with the gradient.
  double choose_direction() {
    Coefficients alpha{}, beta{};
    for (int a = length_ - 1; a >= 0; --a) {
      double product = sg_[a];
      for (int b = a + 1; b < length_; ++b) product -= alpha[b] * sy_[a][b];
      alpha[a] = product / sy_[a][a];
    }
    const int last = length_ - 1;
    const double gamma = empty() ? 0.5 : sy_[last][last] / yy_[last][last];
    double slope = -gamma * squared_norm;
    for (int a = 0; a < length_; ++a) {
      double product = gamma * yg_[a];
      for (int b = 0; b < length_; ++b) product -= gamma * alpha[b] * yy_[a][b];
      for (int b = 0; b < a; ++b) product += beta[b] * sy_[b][a];
      beta[a] = alpha[a] - product / sy_[a][a];
      slope += gamma * alpha[a] * yg_[a] - beta[a] * sg_[a];
    }
    spans_.run(work(), [&](int64_t, int64_t begin, int64_t end) {
      vectorized([&] {
        float* to = direction.data();
        const float *g = gradient.data(), scale = -gamma;
        for (int64_t at = begin; at < end; at += kLanes)
          (Floats::load(g + at) * scale).store(to + at);
        for (int a = 0; a < length_; ++a) {
          const float *s = s_[a].data(), *y = y_[a].data();
          const float of_s = -beta[a], of_y = gamma * alpha[a];
          for (int64_t at = begin; at < end; at += kLanes) {
            const Floats sum = Floats::load(s + at) * of_s + Floats::load(y + at) * of_y;
            (Floats::load(to + at) + sum).store(to + at);
          }
        }
      });
    });
    return slope;
  }

  // Moves to `next_gradient`, reached by `step` times the direction; 0 if the function changed.
  void advance(double step) {
    if (step > 0 && length_ == memory_) drop_oldest();
    const int old = length_, count = old + (step > 0);
    // For each pair, s·g and y·g; then g·g, and the new s·y and y·y.
    using Products = std::array<double, 2 * kMostMemory + 3>;
    std::vector<Products> parts(spans_.count());
    if (step > 0) std::swap(s_[old], direction);
    spans_.run(work(), [&](int64_t chunk, int64_t begin, int64_t end) {
      vectorized([&] {
        const float* g = next_gradient.data();
        const auto inner = [&](const float* a, const float* b) {
          Floats even{}, odd{};
          for (int64_t at = begin; at < end; at += 2 * kLanes) {
            even += Floats::load(a + at) * Floats::load(b + at);
            odd += Floats::load(a + at + kLanes) * Floats::load(b + at + kLanes);
          }
          even += odd;
          double sum = 0;
          for (int lane = 0; lane < kLanes; ++lane) sum += even[lane];
          return sum;
        };
        Products& part = parts[chunk] = {};
        if (step > 0) {
          float *s = s_[old].data(), *y = y_[old].data();
          for (int64_t at = begin; at < end; at += kLanes) {
            (Floats::load(s + at) * float(step)).store(s + at);
            (Floats::load(g + at) - Floats::load(&gradient[at])).store(y + at);
          }
          part[2 * kMostMemory + 1] = inner(s, y), part[2 * kMostMemory + 2] = inner(y, y);
        }
        for (int a = 0; a < count; ++a) {
          part[2 * a] = inner(s_[a].data(), g), part[2 * a + 1] = inner(y_[a].data(), g);
        }
        part[2 * kMostMemory] = inner(g, g);
      });
    });
    Products total{};
    for (const Products& part : parts) {
      for (size_t t = 0; t < total.size(); ++t) total[t] += part[t];
    }
    for (int a = 0; a < count; ++a) {
      if (step > 0) {
        sy_[a][old] = a < old ? total[2 * a] - sg_[a] : total[2 * kMostMemory + 1];
        yy_[a][old] = yy_[old][a] =
            a < old ? total[2 * a + 1] - yg_[a] : total[2 * kMostMemory + 2];
      }
      sg_[a] = total[2 * a], yg_[a] = total[2 * a + 1];
    }
    if (step > 0 && yy_[old][old] > 0 && sy_[old][old] > 1e-8 * yy_[old][old]) ++length_;
    squared_norm = total[2 * kMostMemory];
    std::swap(gradient, next_gradient);
  }

 private:
  using Coefficients = std::array<double, kMostMemory>;

  static int64_t padded(int64_t size) { return (size + 15) / 16 * 16; }
  double work() const { return spans_.size * 0.15 * (1 + length_); }

  void drop_oldest() {
    const auto shift = [&](auto& list) { std::rotate(&list[0], &list[1], &list[0] + length_); };
    shift(s_), shift(y_), shift(sg_), shift(yg_), shift(sy_), shift(yy_);
    for (int a = 0; a < length_; ++a) shift(sy_[a]), shift(yy_[a]);
    --length_;
  }

  Ranges spans_;
  int memory_, length_ = 0;
  std::array<Buffer<float>, kMostMemory> s_, y_;  // oldest first
  Coefficients sg_{}, yg_{};
  std::array<Coefficients, kMostMemory> sy_{}, yy_{};
};

// to = from + step·direction, with each row put back on its sphere.
void retract(const Lagrangian& lagrangian, const double* from, const float* direction,
             const double* row_factor, double step, double* to) {
  const int rank = lagrangian.rank;
  lagrangian.rows.run(lagrangian.rows.size * rank, [&](int64_t, int64_t begin, int64_t end) {
    vectorized([&] {
      for (int64_t i = begin; i < end; ++i) {
        const double *old = from + i * rank, length = step * row_factor[i];
        const float* move = direction + i * rank;
        double* row = to + i * rank;
        for (int c = 0; c < rank; c += 4) {
          store_quad(length * Quad{move[c], move[c + 1], move[c + 2], move[c + 3]}, row + c);
        }
        add_multiple(row, 1 - dot(row, old, rank), old, rank);
        const double shrink = 1 / std::sqrt(dot(row, row, rank));
        for (int c = 0; c < rank; c += 4) store_quad(shrink * load_quad(row + c), row + c);
      }
    });
  });
}

}  // namespace

Descent minimize(Lagrangian& lagrangian, double* v, Numbers curvature, const Schedule& schedule) {
  const Deadline deadline(schedule.seconds);
  const int64_t n = lagrangian.rows.size, size = n * lagrangian.rank;
  // In units of the mean curvature, single precision is in range whatever the weights are.
  const double unit = std::accumulate(curvature.begin(), curvature.end(), 0.0) / n;
  std::vector<double> move_factor(n), gradient_factor(n);
  for (int64_t i = 0; i < n; ++i) {
    move_factor[i] = std::sqrt(unit / curvature[i]);
    gradient_factor[i] = move_factor[i] / unit;
  }
  History history(size, size > 400'000 ? 4 : 6);
  Buffer<double> spare(size);
  double *current = v, *trial = spare.data();
  Descent descent{0, 0};
  const auto evaluate = [&](const double* at) {
    ++descent.evaluations;
    return lagrangian.evaluate(at, gradient_factor.data(), history.next_gradient.data()) / unit;
  };

  for (int64_t update = 0; update < schedule.updates; ++update) {
    if (update > 0) lagrangian.update_multipliers();
    double value = evaluate(current);
    history.advance(0);
    // Near the optimum, true decreases are smaller than the rounding in the value.
    const double noise = 1e-14 * (std::abs(value) + n);
    for (int64_t iteration = 0; iteration < schedule.iterations; ++iteration) {
      if (std::sqrt(history.squared_norm / n) <= schedule.tolerance || deadline.passed()) break;
      const double slope = history.choose_direction();
      double step = 1, reached = value;
      bool accepted = false;
      for (int attempt = 0; attempt < 12 && slope < 0; ++attempt) {
        retract(lagrangian, current, history.direction.data(), move_factor.data(), step, trial);
        reached = evaluate(trial);
        if ((accepted = reached <= value + 1e-4 * step * slope + noise)) break;
        const double parabola = -slope * step / (2 * (reached - value - slope * step));
        step *= parabola > 0.1 ? std::min(parabola, 0.5) : 0.1;
      }
      if (!accepted) {
        evaluate(current);
        if (history.empty()) break;
        history.forget();
        continue;
      }
      std::swap(current, trial);
      value = reached;
      history.advance(step);
    }
    if (deadline.passed()) break;
  }
  if (current != v) std::copy_n(current, size, v);
  descent.gradient_norm = std::sqrt(history.squared_norm / n);
  return descent;
}

}  // namespace sbmcert
