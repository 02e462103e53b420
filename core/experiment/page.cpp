#include "experiment/page.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace tandem {
namespace {

constexpr const char* kStyle = R"(
:root { color-scheme: light dark; font: 15px system-ui, sans-serif }
body { max-width: 70rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
section { display: grid; grid-template-columns: repeat(auto-fill, minmax(15rem, 1fr)); gap: 1.2rem }
figure { margin: 0 }
body > figure { margin: 1rem 0 }
figcaption { display: flex; justify-content: space-between; gap: 1rem }
svg { font-size: 10px; fill: currentColor }
path { fill: none; stroke: #8886 }
polyline { fill: none; stroke-width: 1.3; stroke-linecap: round; stroke-linejoin: round }
.end, .at text { text-anchor: end }
.at { opacity: 0 }
.at:hover { opacity: 1 }
.at rect { fill: #8884 }
.at text { pointer-events: none; font-weight: bold }
svg:has(.at:hover) .last { display: none }
td, th { padding: 0.15rem 1rem 0.15rem 0; text-align: left; overflow-wrap: break-word }
meter { width: 12rem }
pre { white-space: pre-wrap })";

// Successive hues are a golden angle apart.
std::string colour_of(int index) {
  return fmt::format("hsl({} 65% 48%)", (210 + 137 * index) % 360);
}

class Plot {
 public:
  static constexpr double kLeft = 52, kTop = 6, kRow = 13;

  Plot(const std::vector<Series>& series, double right, double bottom)
      : series_(series), right_(right), bottom_(bottom) {
    for (const Series& one : series) {
      for (const Point point : one.points) {
        last_x_ = std::max(last_x_, point.x);
        low_ = std::min(low_, point.y);
        high_ = std::max(high_, point.y);
      }
    }
  }

  std::string lines() const {
    std::string svg =
        fmt::format(R"(<path d="M{} {}V{}H{}"/>)", kLeft, kTop - 2, bottom_ + 2, right_);
    if (low_ < 0 && high_ > 0)
      svg += fmt::format(R"(<path d="M{} {:.1f}H{}"/>)", kLeft, y_of(0), right_);
    for (const Series& one : series_) {
      std::string points;
      for (const Point point : one.points) {
        // The first is given twice, so that a single point shows as a dot.
        for (int repeat = points.empty() ? 2 : 1; repeat > 0; --repeat) {
          points += fmt::format("{:.1f},{:.1f} ", kLeft + (right_ - kLeft) * point.x / last_x_,
                                y_of(point.y));
        }
      }
      svg += fmt::format(R"(<polyline stroke="{}" points="{}"/>)", colour_of(one.colour), points);
    }
    return svg;
  }

  std::string axes(const std::string& unit) const {
    return fmt::format(
        R"(<g class="end"><text x="48" y="12">{:.3g}</text><text x="48" y="{}">{:.3g}</text>)"
        R"(<text class="last" x="{}" y="{}">{:.9g} {}</text></g>)",
        high_, bottom_ + 2, low_, right_, bottom_ + 14, last_x_, unit);
  }

  // Columns that show, under the pointer, the x and each series' value, in rows from `at` down.
  std::string readouts(int columns, const std::string& unit, Point at) const {
    const double width = (right_ - kLeft) / columns;
    std::string svg;
    for (int column = 0; column < columns; ++column) {
      const double x = last_x_ * (column + 1) / columns;
      std::string values;
      double shown_x = 0;
      for (size_t i = 0; i < series_.size(); ++i) {
        const std::vector<Point>& points = series_[i].points;
        const auto after =
            std::partition_point(points.begin(), points.end(), [&](Point p) { return p.x <= x; });
        if (after == points.begin() || points.back().x < x - last_x_ / columns) continue;
        shown_x = std::max(shown_x, after[-1].x);
        values += fmt::format(R"(<text x="{}" y="{}">{:.4g}</text>)", at.x,
                              at.y + kRow * static_cast<double>(i), after[-1].y);
      }
      svg += fmt::format(
          R"(<g class="at"><rect x="{:.1f}" width="{:.1f}" height="{}"/><text x="{}" y="{}">{:.9g} {}</text>{}</g>)",
          kLeft + width * column, width + 0.1, bottom_ + 2, right_, bottom_ + 14, shown_x, unit,
          values);
    }
    return svg;
  }

 private:
  double y_of(double value) const {
    return bottom_ - (bottom_ - kTop) * (high_ > low_ ? (value - low_) / (high_ - low_) : 0.5);
  }

  const std::vector<Series>& series_;
  double right_, bottom_;
  double last_x_ = 1e-9, low_ = HUGE_VAL, high_ = -HUGE_VAL;
};

}  // namespace

std::string escape_html(std::string_view text) {
  std::string html;
  for (const char letter : text) {
    html += letter == '&' ? "&amp;" : letter == '<' ? "&lt;" : std::string(1, letter);
  }
  return html;
}

std::string small_chart(const Series& series, const std::string& unit) {
  const std::vector<Series> only{{series.name, series.points, 0}};
  const Plot plot(only, 238, 100);
  return fmt::format(
      R"(<figure><figcaption><span>{}</span><b>{:.4g}</b></figcaption><svg viewBox="0 0 240 118">{}{}{}</svg></figure>)"
      "\n",
      escape_html(series.name), series.points.back().y, plot.lines(), plot.axes(unit),
      plot.readouts(30, unit, {110, 114}));
}

std::string wide_chart(const std::string& title, std::vector<Series> series,
                       const std::string& unit) {
  constexpr double kRight = 680, kValues = kRight + 62;
  std::erase_if(series, [](const Series& one) { return one.points.empty(); });
  if (series.empty()) return "";
  std::string legend;
  double y = 12;
  for (Series& one : series) {
    if (one.colour < 0) one.colour = static_cast<int>(&one - series.data());
    legend += fmt::format(
        R"(<text x="{0}" y="{1}" fill="{2}">{3}</text><text class="end last" x="{4}" y="{1}">{5:.4g}</text>)",
        kValues + 8, y, colour_of(one.colour), escape_html(one.name), kValues, one.points.back().y);
    y += Plot::kRow;
  }
  const double bottom = std::max(y, 130.0);
  const Plot plot(series, kRight, bottom);
  return fmt::format(
      R"(<figure><figcaption>{}</figcaption><svg viewBox="0 0 960 {}">{}{}{}{}</svg></figure>)"
      "\n",
      escape_html(title), bottom + 18, plot.lines(), plot.axes(unit), legend,
      plot.readouts(100, unit, {kValues, 12}));
}

std::string html_page(const std::string& title, const std::string& body) {
  return fmt::format(R"(<!doctype html><html lang="en"><meta charset="utf-8">)"
                     R"(<meta name="viewport" content="width=device-width">)"
                     "<title>{0}</title><style>{1}</style>\n<h1>{0}</h1>\n{2}",
                     escape_html(title), kStyle, body);
}

}  // namespace tandem
