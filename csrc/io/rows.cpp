#include "io/rows.hpp"

#include <charconv>

#include "core/simd.hpp"

namespace sbmcert {

int64_t count_lines(std::string_view text) {
  if (text.empty()) return 0;
  return vectorized([text] {
    int64_t lines = text.back() == '\n' || text.back() == '\r';
    constexpr size_t kRun = 224;  // short enough to count in bytes, 32 at a time
    for (size_t start = 0; start + 1 < text.size(); start += kRun) {
      const size_t end = std::min(start + kRun, text.size() - 1);
      uint8_t breaks = 0;
      for (size_t k = start; k < end; ++k) {
        breaks += int(text[k] == '\n') | (int(text[k] == '\r') & int(text[k + 1] != '\n'));
      }
      lines += breaks;
    }
    return lines;
  });
}

std::string format_rows(std::span<const std::string> cells, EdgeBlock pairs, char delimiter) {
  constexpr int64_t kAhead = 16;
  std::string text;
  text.reserve(16 * pairs.size);
  for (int64_t k = 0; k < pairs.size; ++k) {
    if (k + kAhead < pairs.size) __builtin_prefetch(&cells[pairs.targets[k + kAhead]]);
    text += cells[pairs.sources[k]];
    text += delimiter;
    text += cells[pairs.targets[k]];
    if (pairs.weights) {
      char digits[32];
      text += delimiter;
      text.append(digits, std::to_chars(digits, std::end(digits), pairs.weights[k]).ptr);
    }
    text += '\n';
  }
  return text;
}

}  // namespace sbmcert
