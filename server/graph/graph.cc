#include "server/graph/graph.h"

#include <algorithm>
#include <functional>
#include <utility>

namespace gridfill {
namespace {

// Branches run side by side to share launches, unless that takes more memory than this. Work so
// large fills the card anyway.
constexpr int64_t kMostSideBySideBytes = 256 * kMiB;

}  // namespace

Graph::BufferId Graph::AddBuffer(const ImageLayout& layout, int64_t size_bytes, bool per_frame) {
  if (size_bytes == 0) return kNone;
  buffers_.push_back({.layout = layout, .size_bytes = size_bytes, .per_frame = per_frame});
  return static_cast<BufferId>(buffers_.size()) - 1;
}

Graph::BufferId Graph::AddFeed(const ImageLayout& layout, const HostRows& rows) {
  return feeds_.emplace_back(AddBuffer(layout, layout.padded_bytes(), feeds_.empty()), &rows)
      .buffer;
}

Graph::BufferId Graph::Add(const std::shared_ptr<Op>& op, Inputs inputs) {
  const BufferId output = AddGpuOnly(op, std::move(inputs));
  nodes_.back().cpu_op = op.get();
  return output;
}

Graph::BufferId Graph::AddGpuOnly(std::shared_ptr<GpuOp> op, Inputs inputs) {
  const Needs needs = op->needs();
  total_ += needs;
  const bool per_frame =
      std::ranges::any_of(inputs, [&](BufferId id) { return buffers_[id].per_frame; });
  const ImageLayout layout = op->output();
  const BufferId output =
      op->works_in_place() ? inputs[0] : AddBuffer(layout, layout.padded_bytes(), per_frame);
  buffers_[output].length_reported = op->reports_length();
  const BufferId table = AddBuffer({}, op->table_bytes(), /*per_frame=*/false);
  if (table != kNone) feeds_.push_back({table, nullptr, op.get()});
  nodes_.push_back({std::move(op), nullptr, std::move(inputs), output, table,
                    AddBuffer({}, needs.scratch_bytes, per_frame), owner_});
  return output;
}

// Feeds arrive at level 0, and results leave at the level after the last node's.
void Graph::AssignLevels(bool side_by_side) {
  std::vector<int> written_at(buffers_.size());
  for (Buffer& buffer : buffers_) buffer.first_level = buffer.last_level = 0;
  int top_level = 0;
  for (Node& node : nodes_) {
    const bool in_place = node.output == node.inputs[0];
    int after = in_place ? buffers_[node.output].last_level : 0;
    for (const BufferId input : node.inputs) after = std::max(after, written_at[input]);
    node.level = (side_by_side ? after : top_level) + 1;
    top_level = std::max(top_level, node.level);
    written_at[node.output] = node.level;
    if (!in_place) buffers_[node.output].first_level = node.level;
    if (node.scratch != kNone) buffers_[node.scratch].first_level = node.level;
    const auto use = [&](BufferId id) {
      if (id != kNone) buffers_[id].last_level = std::max(buffers_[id].last_level, node.level);
    };
    std::ranges::for_each(node.inputs, use);
    for (const BufferId id : {node.output, node.table, node.scratch}) use(id);
  }
  for (const BufferId result : results_) buffers_[result].last_level = top_level + 1;
}

// Level by level, each new buffer takes the lowest gap that it fits, the largest buffers first.
// Returns where the last one ends.
int64_t Graph::AssignPlaces(int64_t start_bytes, absl::FunctionRef<bool(const Buffer&)> wanted) {
  std::vector<Buffer*> order;
  order.reserve(buffers_.size());
  for (Buffer& buffer : buffers_) {
    if (!buffer.apart && wanted(buffer)) order.push_back(&buffer);
  }
  std::ranges::stable_sort(order, {}, [](const Buffer* buffer) {
    return std::pair(buffer->first_level, -buffer->size_bytes);
  });
  std::vector<const Buffer*> live;  // by offset
  int64_t end_bytes = start_bytes;
  for (Buffer* buffer : order) {
    std::erase_if(live,
                  [&](const Buffer* other) { return other->last_level < buffer->first_level; });
    int64_t offset_bytes = start_bytes;
    auto next = live.begin();
    for (; next != live.end() && offset_bytes + buffer->size_bytes > (*next)->offset_bytes;
         ++next) {
      offset_bytes = RoundUp((*next)->offset_bytes + (*next)->size_bytes, kAlignmentBytes);
    }
    buffer->offset_bytes = offset_bytes;
    live.insert(next, buffer);
    end_bytes = std::max(end_bytes, offset_bytes + buffer->size_bytes);
  }
  return end_bytes;
}

void Graph::Schedule(bool results_apart, std::span<const HostRows> later_frames) {
  for (const BufferId result : results_) buffers_[result].apart = results_apart;
  for (const bool side_by_side : {true, false}) {
    AssignLevels(side_by_side);
    workspace_bytes_ = AssignPlaces(0, [](const Buffer&) { return true; });
    if (workspace_bytes_ <= kMostSideBySideBytes) break;
  }
  if (!later_frames.empty()) Repeat(later_frames);
  std::ranges::stable_sort(nodes_, {}, &Node::level);
}

// The shared buffers come first in the workspace, and then a block for each frame.
void Graph::Repeat(std::span<const HostRows> later_frames) {
  const int64_t shared_bytes =
      RoundUp(AssignPlaces(0, std::not_fn(&Buffer::per_frame)), kAlignmentBytes);
  const int64_t frame_bytes =
      RoundUp(AssignPlaces(shared_bytes, &Buffer::per_frame) - shared_bytes, kAlignmentBytes);
  const int buffers = std::ssize(buffers_), nodes = std::ssize(nodes_),
            results = std::ssize(results_);
  const auto in_frame = [&](int frame, BufferId id) {
    return id != kNone && buffers_[id].per_frame ? id + frame * buffers : id;
  };
  for (int frame = 1; frame <= std::ssize(later_frames); ++frame) {
    // The copies of shared buffers are never used. They keep the numbering simple.
    for (int i = 0; i < buffers; ++i) {
      Buffer& copy = buffers_.emplace_back(Buffer(buffers_[i]));
      if (copy.per_frame) copy.offset_bytes += frame * frame_bytes;
    }
    for (int i = 0; i < nodes; ++i) {
      if (!buffers_[nodes_[i].output].per_frame) continue;
      Node& node = nodes_.emplace_back(Node(nodes_[i]));
      for (BufferId& id : node.inputs) id = in_frame(frame, id);
      for (BufferId* id : {&node.output, &node.scratch}) *id = in_frame(frame, *id);
      if (node.op->reads_previous_frame()) node.inputs.push_back(node.inputs[0] - buffers);
      total_.cost_ns += node.op->needs().cost_ns;
    }
    feeds_.push_back({in_frame(frame, feeds_[0].buffer), &later_frames[frame - 1]});
    for (int i = 0; i < results; ++i) results_.push_back(in_frame(frame, results_[i]));
  }
  workspace_bytes_ = shared_bytes + (1 + std::ssize(later_frames)) * frame_bytes;
}

int64_t Graph::result_bytes() const {
  int64_t bytes = 0;
  for (const BufferId result : results_) bytes += buffers_[result].size_bytes;
  return bytes;
}

std::string_view Graph::Failure(std::optional<int> owner) const {
  for (const Node& node : nodes_) {
    const std::string_view failure = node.op->Failure(buffers_[node.output].report);
    if (!failure.empty() && node.owner == owner.value_or(node.owner)) return failure;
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
  OpImages images = {view(node.inputs[0]),  view(node.output),       {},
                     view(node.table).data, view(node.scratch).data, &buffers_[node.output].report};
  for (size_t i = 1; i < node.inputs.size(); ++i) images.others.push_back(view(node.inputs[i]));
  return images;
}

DeviceRows RowsOf(const Graph::Buffer& buffer, uint8_t* data) {
  const ImageLayout& layout = buffer.layout;
  if (layout.height == 0) return {data, buffer.size_bytes, buffer.size_bytes, 1};
  return RowsOf(layout.ViewAt(data));
}

}  // namespace gridfill
