#include "bench/sweep/findings.h"

#include "gmock/gmock.h"

namespace gridfill {
namespace {

using testing::HasSubstr;
using testing::Not;

Experiment Example(const char* x_name) {
  return {"threads",
          "a < b & c?",
          x_name,
          {{"blur", "32", 32, LaunchFacts{{9, 1}, {32, 1}, 20, "", 0.5, 9}, 40},
           {"blur", "64", 64, LaunchFacts{{5, 1}, {64, 1}, 20, "", 1, 5}, 10},
           {"blur", "2000", 2000, LaunchFacts{{1, 1}, {2000, 1}, 20, "too many"}}}};
}

TEST(Findings, AnIllegalLaunchHasItsReasonAndNoTime) {
  const Experiment experiment = Example("Threads");
  EXPECT_THAT(AsTable(experiment), testing::ContainsRegex("2000x1 +20 +illegal: too many\n"));
  EXPECT_THAT(AsJson("card", {&experiment, 1}),
              HasSubstr(R"("registers_per_thread": 20, "illegal": "too many"})"));
  EXPECT_EQ(AsChart("card", experiment).series.at(0).points.size(), 2);
  EXPECT_THAT(AsSvg(AsChart("card", experiment)), HasSubstr(">Illegal, 2000x1: too many<"));
}

TEST(Chart, TextStaysTextAndBarsAreInProportion) {
  const std::string svg = AsSvg(AsChart("<card>", Example("")));
  EXPECT_THAT(svg, HasSubstr(">a &lt; b &amp; c?<"));
  EXPECT_THAT(svg, Not(HasSubstr("<card>")));
  EXPECT_THAT(svg, HasSubstr("width='510.0'"));
  EXPECT_THAT(svg, HasSubstr("width='127.5'"));
}

TEST(Chart, LinesOfOnePointOrNoneHaveFiniteCoordinates) {
  Chart chart = {.series = {{"one", {{3, 5}}}}};
  EXPECT_THAT(AsSvg(chart), HasSubstr("<circle cx='405.0' cy='246.0'"));
  chart.series.clear();
  EXPECT_THAT(AsSvg(chart), Not(testing::ContainsRegex("nan|inf")));
}

}  // namespace
}  // namespace gridfill
