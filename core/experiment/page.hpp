// Pages of charts. They have no script, and nothing to fetch.
#pragma once

#include <string>
#include <vector>

namespace tandem {

struct Point {
  double x, y;
};

struct Series {
  std::string name;
  std::vector<Point> points;  // by rising x
  int colour = -1;            // -1: one of its own
};

// For an element's content.
std::string escape_html(std::string_view text);

// Each shows the last values, and those under the pointer. `unit` is that of x, which starts at 0.
std::string small_chart(const Series& series, const std::string& unit);
// All on one scale. Empty if they have no points.
std::string wide_chart(const std::string& title, std::vector<Series> series,
                       const std::string& unit);

std::string html_page(const std::string& title, const std::string& body);

}  // namespace tandem
