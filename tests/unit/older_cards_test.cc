// The GPU tests see only the card that they run on. This checks the plans for others.
#include <gtest/gtest.h>

#include <ranges>
#include <vector>

#include "kernels/grid/occupancy.h"
#include "server/backend/cuda/graph_program.h"
#include "server/base/bytes.h"
#include "server/ops/step.h"
#include "tests/support/chains.h"

namespace gridfill {
namespace {

bool CanLaunch(const KnownCards& card, const Variant& variant) {
  return variant.min_architecture <= card.architecture &&
         variant.dynamic_shared_bytes <=
             card.sm.shared_bytes - card.sm.reserved_shared_bytes_per_block;
}

TuningTable TunedFor(const KnownCards& card) {
  TuningTable table;
  for (const TuningClass* of : AllTuningClasses()) {
    for (const Variant* variant : of->candidates | std::views::reverse) {
      if (!CanLaunch(card, *variant)) continue;
      table.rows.push_back({of->operation, of->name, variant->name});
      break;
    }
  }
  return table;
}

void ExpectOnlyLaunchesThatFit(const KnownCards& card, const TuningTable& tuning) {
  constexpr v1::ImageFormat kFormats[] = {v1::IMAGE_FORMAT_RAW, v1::IMAGE_FORMAT_JPEG,
                                          v1::IMAGE_FORMAT_PNG, v1::IMAGE_FORMAT_WEBP,
                                          v1::IMAGE_FORMAT_AVIF};
  int items = 0;
  for (int seed = 0; seed < 300; ++seed) {
    v1::ProcessRequest request = RandomRequest(seed);
    request.mutable_outputs(0)->mutable_output()->set_format(kFormats[seed % std::size(kFormats)]);
    const auto planned = Planned::Make(request, {.gpu_tuning = &tuning});
    if (!planned.ok()) continue;  // the format cannot hold the picture
    const Graph& graph = (*planned)->plan.graph;
    const HostBuffer workspace(graph.workspace_bytes());
    for (const Round& round : RoundsOf(graph, graph.Addresses(workspace.data()))) {
      for (const WorkItem& item : round) {
        ASSERT_TRUE(CanLaunch(card, *item.variant))
            << item.variant->name << " on sm_" << card.architecture << ", seed " << seed;
        ++items;
      }
    }
  }
  EXPECT_GT(items, 1000);
}

// The tuner's samples are planned so, and one that cannot run stops the server from starting.
TEST(OlderCards, CanRunAllThatIsPlannedBeforeTuning) {
  for (const KnownCards& card : AllKnownCards()) ExpectOnlyLaunchesThatFit(card, {});
}

TEST(OlderCards, CanRunAllThatIsPlannedAfterTuning) {
  for (const KnownCards& card : AllKnownCards()) ExpectOnlyLaunchesThatFit(card, TunedFor(card));
}

}  // namespace
}  // namespace gridfill
