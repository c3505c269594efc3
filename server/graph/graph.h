// A request's operations and the buffers between them. It gives the order in which they run, and a
// place for each buffer in one block of back-end memory: the workspace.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "server/ops/op.h"

namespace gridfill {

class Graph {
 public:
  using BufferId = int;
  using Inputs = absl::InlinedVector<BufferId, 2>;
  static constexpr BufferId kNone = -1;
  static constexpr int64_t kAlignmentBytes = 256;

  struct Buffer {
    ImageLayout layout;  // empty for plain bytes
    int64_t size_bytes;
    // The first and the last level that use it. It shares no memory with a buffer that lives then.
    int first_level = 0;
    int last_level = 0;
    int64_t offset_bytes = 0;
    bool apart = false;     // it has memory of its own, outside the workspace
    bool per_frame = true;  // false if all the frames of an animation share it, as they do a mask
    // What the operation that writes it reports, once that has run, and whether that is its length.
    mutable uint64_t report = 0;
    bool length_reported = false;
  };

  struct Node {
    std::shared_ptr<GpuOp> op;
    Op* cpu_op;  // the same operation, unless it runs only on the GPU
    Inputs inputs;
    BufferId output;
    BufferId table;
    BufferId scratch;
    int owner;  // see SetOwner
    // It needs only nodes of lower levels. Those of one level may run side by side.
    int level = 0;
  };

  // A buffer that is copied from the host before any node runs.
  struct Feed {
    BufferId buffer;
    // Where its bytes will be by then. For an operation's table this is null, and `table_of` is
    // set.
    const HostRows* rows;
    const GpuOp* table_of;

    HostRows Get() const {
      return rows != nullptr ? *rows : HostRows{table_of->table(), table_of->table_bytes()};
    }
  };

  // `rows` outlives the graph. The first feed is the picture.
  BufferId AddFeed(const ImageLayout& layout, const HostRows& rows);
  // Returns the output. An operation that works in place must be the last to read its first input.
  BufferId Add(const std::shared_ptr<Op>& op, Inputs inputs);
  BufferId AddGpuOnly(std::shared_ptr<GpuOp> op, Inputs inputs);
  // A result is copied to the host, packed, after all nodes have run.
  void AddResult(BufferId buffer) { results_.push_back(buffer); }
  // Numbers the nodes that are added from now on, so that a failure can be traced to its cause.
  void SetOwner(int owner) { owner_ = owner; }

  // Gives out levels and places. Call it once, when all has been added. With `results_apart`, the
  // results stay out of the workspace, so that the CPU back end can hand their memory on.
  //
  // All that depends on the picture is repeated for each of `later_frames`, which outlive the
  // graph. The copies share operations and levels, and so launches. Each frame's results follow
  // those of the frame before.
  void Schedule(bool results_apart, std::span<const HostRows> later_frames = {});

  const ImageLayout& layout(BufferId buffer) const { return buffers_[buffer].layout; }
  std::span<const Buffer> buffers() const { return buffers_; }
  // Once scheduled, in order of level.
  std::span<const Node> nodes() const { return nodes_; }
  std::span<const Feed> feeds() const { return feeds_; }
  std::span<const BufferId> results() const { return results_; }

  int64_t workspace_bytes() const { return workspace_bytes_; }
  // What the operations hold on the host.
  int64_t host_bytes() const { return total_.host_bytes; }
  // The most that the results take on the host.
  int64_t result_bytes() const;
  // Of the operations, without the copies to and from the host.
  int64_t cost_ns() const { return total_.cost_ns; }

  // Once it has run: the first failure among the nodes of `owner`, or among all. Whatever depends
  // on such a node cannot be used, as it may show what the memory held before.
  std::string_view Failure(std::optional<int> owner = std::nullopt) const;

  // Where each buffer lies in a workspace; null for one that is apart.
  std::vector<uint8_t*> Addresses(uint8_t* workspace) const;
  OpImages ImagesOf(const Node& node, std::span<uint8_t* const> addresses) const;

 private:
  BufferId AddBuffer(const ImageLayout& layout, int64_t size_bytes, bool per_frame);
  void AssignLevels(bool side_by_side);
  int64_t AssignPlaces(int64_t start_bytes, absl::FunctionRef<bool(const Buffer&)> wanted);
  void Repeat(std::span<const HostRows> later_frames);

  std::vector<Buffer> buffers_;
  std::vector<Node> nodes_;
  std::vector<Feed> feeds_;
  std::vector<BufferId> results_;
  int owner_ = 0;
  Needs total_;
  int64_t workspace_bytes_ = 0;
};

// Rows in a back end's memory.
struct DeviceRows {
  int64_t span_bytes() const { return (rows - 1) * pitch_bytes + row_bytes; }

  uint8_t* data;
  int64_t pitch_bytes;
  int64_t row_bytes;
  int64_t rows;
};

inline DeviceRows RowsOf(const ImageView& view) {
  return {view.data, view.pitch_bytes, view.row_bytes(), view.height};
}
// Plain bytes are one row.
DeviceRows RowsOf(const Graph::Buffer& buffer, uint8_t* data);

}  // namespace gridfill
