#include "bench/sweep/findings.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "kernels/grid/variant.h"

namespace gridfill {
namespace {

// For text without control characters.
std::string Quoted(std::string_view text) {
  return absl::StrCat("\"", absl::StrReplaceAll(text, {{"\\", "\\\\"}, {"\"", "\\\""}}), "\"");
}

void AppendJson(std::string* json, const Finding& finding) {
  absl::StrAppend(json, "    {\"series\": ", Quoted(finding.series),
                  ", \"label\": ", Quoted(finding.label));
  if (const auto& launch = finding.launch) {
    absl::StrAppendFormat(json,
                          R"(, "grid": [%d, %d], "block": [%d, %d], "registers_per_thread": %d)",
                          launch->grid.width, launch->grid.height, launch->block.width,
                          launch->block.height, launch->registers_per_thread);
    if (!finding.legal())
      return absl::StrAppend(json, ", \"illegal\": ", Quoted(launch->illegal), "}");
    absl::StrAppend(json, ", \"occupancy\": ", launch->occupancy,
                    ", \"sms_used\": ", launch->sms_used);
  }
  absl::StrAppend(json, ", \"time_us\": ", finding.time_us, "}");
}

}  // namespace

std::string AsTable(const Experiment& experiment) {
  std::string table = absl::StrFormat("\n%s: %s\n", experiment.name, experiment.question);
  for (std::string_view series; const Finding& finding : experiment.findings) {
    if (finding.series != series) {
      series = finding.series;
      absl::StrAppendFormat(&table, "  %-28s %10s %8s %9s %9s %5s %10s\n", series, "grid", "block",
                            "registers", "occupancy", "SMs", "time, us");
    }
    absl::StrAppendFormat(&table, "    %-26s ", finding.label);
    if (const auto& launch = finding.launch) {
      absl::StrAppendFormat(&table, "%10s %8s %9d ", ShapeName(launch->grid),
                            ShapeName(launch->block), launch->registers_per_thread);
      table += finding.legal()
                   ? absl::StrFormat("%8.1f%% %5d", 100 * launch->occupancy, launch->sms_used)
                   : "  illegal: " + launch->illegal;
    } else {
      table.append(45, ' ');
    }
    table += finding.legal() ? absl::StrFormat(" %10.1f\n", finding.time_us) : "\n";
  }
  return table;
}

std::string AsJson(const std::string& card, std::span<const Experiment> experiments) {
  const auto append = [](std::string* json, const Experiment& experiment) {
    absl::StrAppend(json, "  {\"name\": ", Quoted(experiment.name),
                    ", \"question\": ", Quoted(experiment.question), ", \"findings\": [\n",
                    absl::StrJoin(experiment.findings, ",\n", AppendJson), "\n  ]}");
  };
  return absl::StrCat("{\"card\": ", Quoted(card), ", \"experiments\": [\n",
                      absl::StrJoin(experiments, ",\n", append), "\n]}\n");
}

Chart AsChart(const std::string& card, const Experiment& experiment) {
  const bool bars = experiment.x_name.empty();
  Chart chart = {bars ? Chart::Kind::kBars : Chart::Kind::kLines, experiment.question, card,
                 experiment.x_name, "Time, µs"};
  for (const Finding& finding : experiment.findings) {
    if (finding.launch && !finding.legal()) {
      std::string note = absl::StrCat("Illegal, ", ShapeName(finding.launch->block), ": ",
                                      finding.launch->illegal);
      if (std::ranges::count(chart.notes, note) == 0) chart.notes.push_back(std::move(note));
      continue;
    }
    if (chart.series.empty() || chart.series.back().name != finding.series) {
      chart.series.push_back(
          {.name = finding.series, .colour = static_cast<int>(chart.series.size())});
    }
    chart.series.back().points.push_back({finding.x, finding.time_us, bars ? finding.label : ""});
  }
  return chart;
}

}  // namespace gridfill
