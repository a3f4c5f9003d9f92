// Rows of text: counting them, and making them from cells that are already quoted.
#pragma once

#include <string>

#include "core/build.hpp"

namespace sbmcert {

// The number of line breaks: LF, CRLF or a bare CR.
int64_t count_lines(std::string_view text);

// One line for each pair: cells[source], cells[target] and, if there is one, the weight in the
// shortest form that reads back exactly.
std::string format_rows(std::span<const std::string> cells, EdgeBlock pairs, char delimiter);

}  // namespace sbmcert
