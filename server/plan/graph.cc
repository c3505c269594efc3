#include "server/plan/graph.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

namespace gridfill {
namespace {

// Branches run side by side to share launches, unless that takes more memory than this. Work so
// large fills the card anyway.
constexpr int64_t kMostSideBySideBytes = 256 * kMiB;

}  // namespace

Graph::BufferId Graph::AddBuffer(const ImageLayout& layout, int64_t size_bytes) {
  if (size_bytes == 0) return kNone;
  buffers_.push_back({layout, size_bytes});
  return static_cast<BufferId>(buffers_.size()) - 1;
}

Graph::BufferId Graph::AddSource(const ImageLayout& layout, const HostRows& rows) {
  return sources_.emplace_back(AddBuffer(layout, layout.padded_bytes()), &rows, nullptr).buffer;
}

Graph::BufferId Graph::Add(const std::shared_ptr<Op>& op, BufferId input, BufferId extra) {
  const BufferId output = AddGpuOnly(op, input, extra);
  nodes_.back().cpu_op = op.get();
  return output;
}

Graph::BufferId Graph::AddGpuOnly(std::shared_ptr<GpuOp> op, BufferId input, BufferId extra) {
  const Needs needs = op->needs();
  total_ += needs;
  const ImageLayout layout = op->output();
  const BufferId output = op->works_in_place() ? input : AddBuffer(layout, layout.padded_bytes());
  const BufferId table = AddBuffer({}, op->table_bytes());
  if (table != kNone) sources_.push_back({table, nullptr, op.get()});
  nodes_.push_back(
      {std::move(op), nullptr, input, extra, output, table, AddBuffer({}, needs.scratch_bytes)});
  return output;
}

int Graph::AddResult(BufferId buffer) {
  const auto writer = std::ranges::find(nodes_.rbegin(), nodes_.rend(), buffer, &Node::output);
  results_.push_back({buffer, writer == nodes_.rend() ? nullptr : writer->op->written_bytes()});
  return static_cast<int>(results_.size()) - 1;
}

// Sources arrive at level 0, and results leave at the level after the last node's.
void Graph::AssignLevels(bool side_by_side) {
  std::vector<int> written_at(buffers_.size());
  for (Buffer& buffer : buffers_) buffer.first_level = buffer.last_level = 0;
  int top_level = 0;
  for (Node& node : nodes_) {
    int after = std::max(written_at[node.input], node.extra == kNone ? 0 : written_at[node.extra]);
    if (node.output == node.input) after = std::max(after, buffers_[node.input].last_level);
    node.level = (side_by_side ? after : top_level) + 1;
    top_level = std::max(top_level, node.level);
    written_at[node.output] = node.level;
    if (node.output != node.input) buffers_[node.output].first_level = node.level;
    if (node.scratch != kNone) buffers_[node.scratch].first_level = node.level;
    for (const BufferId used : {node.input, node.extra, node.output, node.table, node.scratch}) {
      if (used != kNone)
        buffers_[used].last_level = std::max(buffers_[used].last_level, node.level);
    }
  }
  for (const Result& result : results_) buffers_[result.buffer].last_level = top_level + 1;
}

// Level by level, each new buffer takes the lowest gap that it fits, the largest buffers first.
void Graph::AssignPlaces() {
  std::vector<Buffer*> order;
  order.reserve(buffers_.size());
  for (Buffer& buffer : buffers_) {
    if (!buffer.apart) order.push_back(&buffer);
  }
  std::ranges::stable_sort(order, {}, [](const Buffer* buffer) {
    return std::pair(buffer->first_level, -buffer->size_bytes);
  });
  std::vector<const Buffer*> live;  // by offset
  workspace_bytes_ = 0;
  for (Buffer* buffer : order) {
    std::erase_if(live,
                  [&](const Buffer* other) { return other->last_level < buffer->first_level; });
    int64_t offset_bytes = 0;
    auto next = live.begin();
    for (; next != live.end() && offset_bytes + buffer->size_bytes > (*next)->offset_bytes;
         ++next) {
      offset_bytes = RoundUp((*next)->offset_bytes + (*next)->size_bytes, kAlignmentBytes);
    }
    buffer->offset_bytes = offset_bytes;
    live.insert(next, buffer);
    workspace_bytes_ = std::max(workspace_bytes_, offset_bytes + buffer->size_bytes);
  }
}

void Graph::Schedule(bool results_apart) {
  for (const Result& result : results_) buffers_[result.buffer].apart = results_apart;
  for (const bool side_by_side : {true, false}) {
    AssignLevels(side_by_side);
    AssignPlaces();
    if (workspace_bytes_ <= kMostSideBySideBytes) break;
  }
  std::ranges::stable_sort(nodes_, {}, &Node::level);
}

void Graph::Repeat(const HostRows& first, std::span<const HostRows> others) {
  if (others.empty()) return;
  const size_t buffers = buffers_.size(), nodes = nodes_.size();
  const size_t sources = sources_.size(), results = results_.size();
  const int64_t copy_bytes = RoundUp(workspace_bytes_, kAlignmentBytes);
  for (size_t copy = 1; copy <= others.size(); ++copy) {
    const auto shift = [&](BufferId& id) {
      if (id != kNone) id += static_cast<BufferId>(copy * buffers);
    };
    for (size_t i = 0; i < buffers; ++i) {
      buffers_.emplace_back(Buffer(buffers_[i])).offset_bytes +=
          static_cast<int64_t>(copy) * copy_bytes;
    }
    for (size_t i = 0; i < nodes; ++i) {
      Node& node = nodes_.emplace_back(Node(nodes_[i]));
      for (BufferId* id : {&node.input, &node.extra, &node.output, &node.table, &node.scratch})
        shift(*id);
    }
    for (size_t i = 0; i < sources; ++i) {
      Source& source = sources_.emplace_back(Source(sources_[i]));
      shift(source.buffer);
      if (source.rows == &first) source.rows = &others[copy - 1];
    }
    for (size_t i = 0; i < results; ++i) shift(results_.emplace_back(Result(results_[i])).buffer);
  }
  std::ranges::stable_sort(nodes_, {}, &Node::level);
  workspace_bytes_ += std::ssize(others) * copy_bytes;
  total_.cost_ns *= std::ssize(others) + 1;
}

int64_t Graph::result_bytes() const {
  int64_t bytes = 0;
  for (const Result& result : results_) bytes += buffers_[result.buffer].size_bytes;
  return bytes;
}

std::string_view Graph::Failure() const {
  for (const Node& node : nodes_) {
    if (const std::string_view failure = node.op->failure(); !failure.empty()) return failure;
  }
  return {};
}

std::vector<uint8_t*> Graph::Addresses(uint8_t* workspace) const {
  std::vector<uint8_t*> addresses;
  addresses.reserve(buffers_.size());
  for (const Buffer& buffer : buffers_)
    addresses.push_back(buffer.apart ? nullptr : workspace + buffer.offset_bytes);
  return addresses;
}

OpImages Graph::ImagesOf(const Node& node, std::span<uint8_t* const> addresses) const {
  const auto view = [&](BufferId id) {
    return id == kNone ? ImageView() : layout(id).ViewAt(addresses[id]);
  };
  return {view(node.input), view(node.output), view(node.extra), view(node.table).data,
          view(node.scratch).data};
}

DeviceRows RowsOf(const Graph::Buffer& buffer, uint8_t* data) {
  const ImageLayout& layout = buffer.layout;
  if (layout.height == 0) return {data, buffer.size_bytes, buffer.size_bytes, 1};
  return RowsOf(layout.ViewAt(data));
}

}  // namespace gridfill
