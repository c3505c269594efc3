// An operation: one step of a request, made for one layout of input and for one back end.
//
// It allocates no image. It says what it needs, the plan finds that memory, and the operation then
// describes its work on that memory.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "kernels/grid/variant.h"
#include "server/base/bands.h"
#include "server/base/bytes.h"
#include "server/base/image.h"
#include "server/base/needs.h"

namespace gridfill {

// Plain bytes, as a graph's buffer.
inline ImageLayout AsRow(int64_t size_bytes) { return {static_cast<int>(size_bytes), 1}; }

// The back-end memory that an operation runs on.
struct OpImages {
  // The second input, or an empty view if there is none.
  ImageView second() const { return others.empty() ? ImageView() : others[0]; }

  ImageView input;
  ImageView output;
  std::vector<ImageView> others;  // the inputs after the first, such as a mask
  // A copy of the operation's table.
  const uint8_t* table = nullptr;
  uint8_t* scratch = nullptr;
  uint64_t* report = nullptr;  // on the host, for WorkItem::report; it starts at 0
};

// An operation that need not have a form for the CPU, such as part of a GPU codec. It outlives the
// work that it describes, and serves every frame of an animation.
class GpuOp {
 public:
  virtual ~GpuOp() = default;

  virtual ImageLayout output() const = 0;
  virtual Needs needs() const = 0;
  virtual Rounds GpuWork(const OpImages& images) = 0;

  // Whether it changes its input rather than writing a new image. The plan then makes the output
  // the same memory as the input, after copying any input that other steps read too.
  virtual bool works_in_place() const { return false; }
  // True if, from an animation's second frame on, its last input is its first one a frame earlier.
  virtual bool reads_previous_frame() const { return false; }
  // Whether an opaque input gives an opaque output.
  virtual bool keeps_opaque() const { return true; }

  // Host work that must end before the operation's own work is described. It runs once the request
  // has been admitted, so it may be slow and may take needs().host_bytes.
  virtual Bands Preparation() { return {}; }
  // The size of the table: bytes that the back end must copy into its own memory.
  virtual int64_t table_bytes() const { return 0; }
  // After the preparation.
  virtual absl::Cord table() const { return {}; }

  // True if its report is the length of its output in bytes.
  virtual bool reports_length() const { return false; }
  // One word for why an output with this report cannot be used, or nothing if it can.
  virtual std::string_view Failure(uint64_t /*report*/) const { return {}; }
};

class Op : public GpuOp {
 public:
  enum Motion { kStays, kMoves, kSwapsAxes };

  virtual Bands CpuWork(const OpImages& images) = 0;
  // Whether each pixel of its output lies where it did in its input.
  virtual Motion motion() const { return kStays; }
};

// Each reads the result of the one before. A null one changes nothing.
using OpList = std::vector<std::unique_ptr<Op>>;

// A step that may take several operations.
struct Composite {
  OpList first;            // from the step's input to that of `op`
  std::unique_ptr<Op> op;  // null if the step would change nothing
  // To the second input of `op`. It starts from the step's overlay, or else from the step's input.
  std::optional<OpList> second;
  Op::Motion motion = Op::kStays;
  // Where the step's overlay lies in its input, before it is clipped.
  std::optional<Rect> overlay_place;
};

// An operation that moves no pixel, and so can work on just some parts of an image. Regions and
// masks wrap any such filter (see regions/).
//
// `parts` do not overlap. Their left and right sides are on multiples of kPartAlignmentPixels, or
// at the image's edge. A filter writes only those parts of its output, which is laid out as its
// input.
class ImageFilter {
 public:
  virtual ~ImageFilter() = default;

  virtual Needs NeedsFor(std::span<const Rect> parts) const = 0;
  virtual Bands CpuWork(const OpImages& images, std::span<const Rect> parts) const = 0;
  virtual Rounds GpuWork(const OpImages& images, std::span<const Rect> parts) const = 0;

  // How far beyond a part it reads, across and down.
  virtual Extent halo_pixels() const = 0;
  // Whether its strength follows OpContext::region, so that each region needs a filter of its own.
  virtual bool follows_region() const { return false; }
};

inline constexpr int kPartAlignmentPixels = 16;

inline int64_t Area(std::span<const Rect> rects) {
  int64_t area = 0;
  for (const Rect& rect : rects) area += rect.area();
  return area;
}

}  // namespace gridfill
