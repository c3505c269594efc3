// An operation: one step of a request, made for one layout of input and for one back end.
//
// It allocates no image. It says what it needs, the plan finds that memory, and the operation then
// describes its work on that memory.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "kernels/grid/variant.h"
#include "server/base/bands.h"
#include "server/base/bytes.h"
#include "server/base/image.h"

namespace gridfill {

// On the back end that the operation was made for.
struct Needs {
  Needs& operator+=(const Needs& more) {
    scratch_bytes += more.scratch_bytes;
    host_bytes += more.host_bytes;
    cost_ns += more.cost_ns;
    return *this;
  }

  int64_t scratch_bytes = 0;  // back-end memory that lasts while it runs
  int64_t host_bytes = 0;     // the most that it holds itself, such as tables
  int64_t cost_ns = 0;        // a rough guess at its time
};

// Plain bytes, as a graph's buffer.
inline ImageLayout AsRow(int64_t size_bytes) { return {static_cast<int>(size_bytes), 1}; }

// The back-end memory that an operation runs on.
struct OpImages {
  ImageView input;
  ImageView output;
  // The step's mask, or whatever else the operation reads. It has no data if there is none.
  ImageView extra;
  // A copy of the operation's table.
  const uint8_t* table = nullptr;
  uint8_t* scratch = nullptr;
};

// What an operation has in common with the stages of a codec that runs only on the GPU.
// It outlives the work that it describes.
class GpuOp {
 public:
  virtual ~GpuOp() = default;

  virtual ImageLayout output() const = 0;
  virtual Needs needs() const = 0;
  virtual Rounds GpuWork(const OpImages& images) = 0;

  // Whether it changes its input rather than writing a new image. The plan then makes the output
  // the same memory as the input, after copying any input that other steps read too.
  virtual bool works_in_place() const { return false; }
  // Whether its work has a Variant that does so.
  virtual bool runs_long() const { return false; }
  // Whether an opaque input gives an opaque output.
  virtual bool keeps_opaque() const { return true; }

  // Host work that must end before the operation's own work is described. It runs once the request
  // has been admitted, so it may be slow and may take needs().host_bytes.
  virtual Bands Preparation() { return {}; }
  // The size of the table: bytes that the back end must copy into its own memory.
  virtual int64_t table_bytes() const { return 0; }
  // After the preparation.
  virtual absl::Cord table() const { return {}; }

  // For an output whose length is known only once its work has ended: that length.
  virtual const uint64_t* written_bytes() const { return nullptr; }
  // Once its work has ended: one word for why its output cannot be used, or nothing if it can.
  virtual std::string_view failure() const { return {}; }
};

class Op : public GpuOp {
 public:
  virtual Bands CpuWork(const OpImages& images) = 0;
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
