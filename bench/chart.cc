#include "bench/chart.h"

#include <algorithm>
#include <cmath>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"

namespace gridfill {
namespace {

constexpr double kWidth = 760;
constexpr double kTop = 96;  // of the plot, under the titles and the legend
constexpr double kRight = kWidth - 30;

// Okabe and Ito's, which colour-blind readers can tell apart.
const char* Colour(int index) {
  constexpr const char* kColours[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00"};
  return kColours[index % std::size(kColours)];
}

std::string Text(double x, double y, std::string_view text, std::string_view style = "") {
  return absl::StrFormat("<text x='%.1f' y='%.1f' %s>%s</text>\n", x, y, style,
                         absl::StrReplaceAll(text, {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}}));
}

std::string Rule(double x1, double y1, double x2, double y2) {
  return absl::StrFormat("<path d='M%.1f %.1fL%.1f %.1f' stroke='#ddd'/>\n", x1, y1, x2, y2);
}

std::string Stroke(const Chart::Series& series, std::string_view points, int width) {
  return absl::StrFormat("<polyline points='%s' fill='none' stroke='%s' stroke-width='%d'%s/>\n",
                         points, Colour(series.colour), width,
                         series.dashed ? " stroke-dasharray='5 4'" : "");
}

class LogAxis {
 public:
  // Spans `value` of every point, from one place on the page to another.
  LogAxis(const Chart& chart, double Chart::Point::* value, double from, double to)
      : from_(from), to_(to) {
    for (const Chart::Series& series : chart.series) {
      for (const Chart::Point& point : series.points) {
        low_ = std::min(low_, std::log10(point.*value));
        high_ = std::max(high_, std::log10(point.*value));
      }
    }
    if (low_ > high_) low_ = high_ = 0;
    const double margin = 0.04 * (high_ - low_) + 0.04;
    low_ -= margin;
    high_ += margin;
  }

  double Place(double value) const {
    return from_ + (to_ - from_) * (std::log10(value) - low_) / (high_ - low_);
  }

  std::vector<double> Ticks() const {
    const double decades = high_ - low_;
    const std::vector<double> steps = decades > 3.5   ? std::vector<double>{1}
                                      : decades > 1.2 ? std::vector<double>{1, 2, 5}
                                                      : std::vector<double>{1, 1.5, 2, 3, 5, 7};
    std::vector<double> ticks;
    for (int power = static_cast<int>(std::floor(low_)); power <= high_; ++power) {
      for (const double step : steps) {
        const double at = power + std::log10(step);
        if (at >= low_ && at <= high_) ticks.push_back(step * std::pow(10, power));
      }
    }
    return ticks;
  }

 private:
  const double from_;
  const double to_;
  double low_ = HUGE_VAL;
  double high_ = -HUGE_VAL;
};

// Each of these adds its plot to `svg`, and returns the page's height.
double AddLines(const Chart& chart, std::string& svg) {
  constexpr double kLeft = 80;
  constexpr double kBottom = kTop + 300;
  const LogAxis x(chart, &Chart::Point::x, kLeft, kRight);
  const LogAxis y(chart, &Chart::Point::y, kBottom, kTop);
  for (const double tick : x.Ticks()) {
    svg += Rule(x.Place(tick), kTop, x.Place(tick), kBottom);
    svg += Text(x.Place(tick), kBottom + 16, absl::StrCat(tick), "text-anchor='middle'");
  }
  for (const double tick : y.Ticks()) {
    svg += Rule(kLeft, y.Place(tick), kRight, y.Place(tick));
    svg += Text(kLeft - 6, y.Place(tick) + 4, absl::StrCat(tick), "text-anchor='end'");
  }
  svg += Text((kLeft + kRight) / 2, kBottom + 38, chart.x_name, "text-anchor='middle'");
  svg +=
      Text(-(kTop + kBottom) / 2, 22, chart.y_name, "text-anchor='middle' transform='rotate(-90)'");
  for (const Chart::Series& series : chart.series) {
    std::string points;
    for (const Chart::Point& point : series.points) {
      const double at_x = x.Place(point.x);
      const double at_y = y.Place(point.y);
      absl::StrAppendFormat(&points, "%.1f,%.1f ", at_x, at_y);
      absl::StrAppendFormat(&svg, "<circle cx='%.1f' cy='%.1f' r='2.5' fill='%s'/>\n", at_x, at_y,
                            Colour(series.colour));
      if (point.label.empty()) continue;
      svg += Text(at_x + 4, at_y + 13, point.label,
                  absl::StrCat("font-size='10' fill='", Colour(series.colour), "'"));
    }
    svg += Stroke(series, points, 2);
  }
  return kBottom + 52;
}

double AddBars(const Chart& chart, std::string& svg) {
  constexpr double kLeft = 190;
  constexpr double kBarHeight = 16;
  std::vector<std::string_view> labels;
  double longest = 0;
  for (const Chart::Series& series : chart.series) {
    for (const Chart::Point& point : series.points) {
      if (std::ranges::count(labels, point.label) == 0) labels.push_back(point.label);
      longest = std::max(longest, point.y);
    }
  }
  double top = kTop;
  for (const std::string_view label : labels) {
    svg += Text(kLeft - 8, top + 12, label, "text-anchor='end'");
    for (const Chart::Series& series : chart.series) {
      const auto point = std::ranges::find(series.points, label, &Chart::Point::label);
      if (point == series.points.end()) continue;
      const double length = (kRight - kLeft - 30) * point->y / longest;
      absl::StrAppendFormat(&svg,
                            "<rect x='%.1f' y='%.1f' width='%.1f' height='%.1f' fill='%s'/>\n",
                            kLeft, top, length, kBarHeight - 2, Colour(series.colour));
      svg += Text(kLeft + length + 5, top + 12,
                  absl::StrFormat("%.*f", point->y < 10 ? 1 : 0, point->y));
      top += kBarHeight;
    }
    top += 8;
  }
  svg += Text((kLeft + kRight) / 2, top + 14, chart.y_name, "text-anchor='middle'");
  return top + 28;
}

}  // namespace

std::string AsSvg(const Chart& chart) {
  std::string svg = Text(20, 28, chart.title, "font-size='16' font-weight='bold'") +
                    Text(20, 48, chart.subtitle, "fill='#555'");
  const bool bars = chart.kind == Chart::Kind::kBars;
  for (double left = 20; const Chart::Series& series : chart.series) {
    svg += Stroke(series, absl::StrCat(left, ",72 ", left + 24, ",72"), bars ? 10 : 2);
    svg += Text(left + 30, 76, series.name);
    left += 46 + 6.4 * static_cast<double>(series.name.size());
  }
  double height = bars ? AddBars(chart, svg) : AddLines(chart, svg);
  for (const std::string& note : chart.notes) {
    svg += Text(20, height + 4, note, "fill='#555'");
    height += 18;
  }
  return absl::StrCat("<svg xmlns='http://www.w3.org/2000/svg' width='", kWidth, "' height='",
                      height, "' viewBox='0 0 ", kWidth, " ", height,
                      "' font-family='sans-serif' font-size='12'>\n"
                      "<rect width='100%' height='100%' fill='white'/>\n",
                      svg, "</svg>\n");
}

}  // namespace gridfill
