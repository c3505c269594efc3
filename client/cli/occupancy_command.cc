#include "client/cli/occupancy_command.h"

#include <iostream>
#include <map>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "client/cli/escape.h"
#include "client/cli/json.h"
#include "client/cli/options.h"
#include "client/cli/report.h"
#include "kernels/grid/variant.h"

namespace gridfill {
namespace {

struct Card {
  std::string name = "The given limits";
  SmLimits sm;
};

std::map<std::string, SmLimits> CardsByName() {
  std::map<std::string, SmLimits> all;
  for (const KnownCards& cards : AllKnownCards()) {
    for (const std::string& name : cards.names) all.emplace(name, cards.sm);
  }
  return all;
}

absl::StatusOr<Card> AskServer(const Session& session) {
  constexpr char kOtherWay[] = "; or name a --card, or give --sm-threads and --sm-blocks";
  const auto info = session.client.GetServerInfo(session.call);
  if (!info.ok()) {
    const absl::Status status = Explain(info.status(), session.server);
    return absl::Status(status.code(), absl::StrCat(status.message(), kOtherWay));
  }
  const v1::SmLimits& sm = info->device().sm_limits();
  if (sm.threads() < kWarpLanes || sm.shared_unit_bytes() == 0) {
    return absl::FailedPreconditionError(
        absl::StrCat("the server at ", session.server, " has no GPU: ask one that has", kOtherWay));
  }
  const auto as_int = [](uint32_t value) { return static_cast<int>(value); };
  return Card{info->device().name(),
              {as_int(sm.threads()), as_int(sm.blocks()), as_int(sm.registers()),
               as_int(sm.shared_bytes()), as_int(sm.reserved_shared_bytes_per_block()),
               as_int(sm.shared_unit_bytes()), as_int(sm.threads_per_block())}};
}

std::string Span(int first, int count) {
  return count == 1 ? absl::StrCat(first) : absl::StrCat(first, "-", first + count - 1);
}

std::string AsText(Extent shape, const Occupancy& fill) {
  std::string text = absl::StrFormat(
      "\nBlocks of %s\n"
      "  a block     threads %d, warps %d, idle lanes %d\n"
      "  an SM       blocks %d, threads %d, warps %d\n"
      "  filled      %.1f%% of the thread slots, %.1f%% of the warp slots\n"
      "  limited by  %s\n",
      ShapeName(shape), shape.width * shape.height, fill.warps_per_block, fill.idle_lanes_per_block,
      fill.blocks, fill.threads, fill.warps, 100 * fill.thread_share, 100 * fill.warp_share,
      absl::StrJoin(fill.limited_by, ", "));
  const auto append = [](std::string* out, const Rect& part) {
    absl::StrAppend(out, "x ", Span(part.x, part.width), ", y ", Span(part.y, part.height));
  };
  for (int warp = 0; shape.height > 1 && warp < fill.warps_per_block; ++warp) {
    absl::StrAppendFormat(&text, "  warp %-6d %s\n", warp,
                          absl::StrJoin(ThreadsOfWarp(shape, warp), "; ", append));
  }
  return text;
}

std::string AsJsonLine(Extent shape, const Occupancy& fill) {
  Json warps = Json::array();
  for (int warp = 0; warp < fill.warps_per_block; ++warp) {
    Json& parts = warps.emplace_back(Json::array());
    for (const Rect& part : ThreadsOfWarp(shape, warp)) {
      parts.push_back(
          {{"x", part.x}, {"y", part.y}, {"width", part.width}, {"height", part.height}});
    }
  }
  return JsonLine({{"block", {shape.width, shape.height}},
                   {"idle_lanes_per_block", fill.idle_lanes_per_block},
                   {"blocks_per_sm", fill.blocks},
                   {"threads_per_sm", fill.threads},
                   {"warps_per_sm", fill.warps},
                   {"thread_share", fill.thread_share},
                   {"warp_share", fill.warp_share},
                   {"limited_by", fill.limited_by},
                   {"warps", warps}});
}

}  // namespace

void AddOccupancyOptions(CLI::App& command, OccupancyArguments& arguments) {
  const auto from = [](int least) { return CLI::Range(least, 1 << 24).description(""); };
  Add<std::vector<std::string>>(
      command, "--block", "W[xH]", "A block's shape, in threads. Give several to compare them",
      [&](const std::vector<std::string>& texts) {
        for (const std::string& text : texts) {
          const std::vector<int32_t> sides = Numbers("--block", text, 1, 2, 0, "W or WxH");
          arguments.shapes.push_back({sides[0], sides.size() == 1 ? 1 : sides[1]});
        }
      })
      ->required();
  command
      .add_option("--registers", arguments.registers_per_thread, "Registers that each thread uses")
      ->check(from(0));
  command
      .add_option("--shared-bytes", arguments.shared_bytes, "Shared memory that each block uses")
      ->check(from(0));

  command.option_defaults()->group("An SM's limits, in place of those of the server's card");
  command.add_option("--card", arguments.card, "Take them from this card, and ask no server")
      ->transform(CLI::IsMember(CardsByName(), CLI::ignore_case));
  const auto add_limit = [&](const char* name, int SmLimits::* limit, int least, const char* help) {
    Add<int>(command, name, "INT", help, [&arguments, limit](int value) {
      arguments.given_limits.emplace_back(limit, value);
    })->check(from(least));
  };
  add_limit("--sm-threads", &SmLimits::threads, kWarpLanes,
            "The most threads that it holds. With --sm-blocks too, no server is needed");
  add_limit("--sm-blocks", &SmLimits::blocks, 1, "The most blocks that it holds");
  add_limit("--sm-registers", &SmLimits::registers, 1, "Its registers. Without a server, 65536");
  add_limit("--sm-shared-bytes", &SmLimits::shared_bytes, 1,
            "Its shared memory. Without a server, unlimited");
  add_limit("--reserved-shared-bytes", &SmLimits::reserved_shared_bytes_per_block, 0,
            "Shared memory that the driver adds to each block: 1024 from Ampere on. Without a "
            "server, 0");
  command.footer(
      "Examples:\n"
      "  gridfill occupancy --card H100 --block 16x16 --registers 40 --shared-bytes 4096\n"
      "  gridfill occupancy --block 8 64 96 256 512 --sm-threads 768 --sm-blocks 8");
}

absl::Status RunOccupancy(const Session& session, const OccupancyArguments& arguments) {
  const auto with_given_limits = [&](Card card) {
    for (const auto& [limit, value] : arguments.given_limits) card.sm.*limit = value;
    return card;
  };
  Card card = with_given_limits(
      arguments.card.empty() ? Card() : Card{arguments.card, CardsByName().at(arguments.card)});
  if (card.sm.threads == 0 || card.sm.blocks == 0) {
    const absl::StatusOr<Card> asked = AskServer(session);
    if (!asked.ok()) return asked.status();
    card = with_given_limits(*asked);
  }
  const SmLimits& sm = card.sm;
  if (!session.json) {
    std::cout << Printable(card.name) << ": an SM holds " << sm.threads << " threads, " << sm.blocks
              << " blocks, " << sm.registers << " registers and "
              << (sm.shared_bytes == 0 ? "unlimited" : absl::StrCat(sm.shared_bytes, " bytes of"))
              << " shared memory\n";
  }
  std::vector<std::string> refusals;
  for (const Extent shape : arguments.shapes) {
    const BlockNeeds needs = {shape, arguments.registers_per_thread, arguments.shared_bytes};
    if (const std::string reason = WhyIllegal(sm, needs); !reason.empty()) {
      refusals.push_back(
          absl::StrCat("blocks of ", ShapeName(shape), " cannot be launched: ", reason));
    } else {
      std::cout << (session.json ? AsJsonLine : AsText)(shape, OccupancyOf(sm, needs));
    }
  }
  return refusals.empty() ? absl::OkStatus()
                          : absl::InvalidArgumentError(absl::StrJoin(refusals, "; "));
}

}  // namespace gridfill
