#include "server/formats/jxl/session.h"

#include <malloc.h>

#include <algorithm>
#include <cstdlib>

#include "server/base/bytes.h"
#include "server/base/status.h"
#include "server/codec/byte_order.h"
#include "server/codec/formats.h"

namespace gridfill::codec {

JxlSession::JxlSession(std::string_view file, int events, int64_t most_bytes,
                       ShouldStop should_stop)
    : should_stop_(should_stop), most_bytes_(most_bytes) {
  const JxlMemoryManager memory = {this, Allocate, Free};
  decoder_.reset(Allocated(JxlDecoderCreate(&memory)));
  // These fail only once decoding has begun.
  JxlDecoderSubscribeEvents(get(), events);
  JxlDecoderSetKeepOrientation(get(), JXL_TRUE);
  JxlDecoderSetUnpremultiplyAlpha(get(), JXL_TRUE);
  JxlDecoderSetParallelRunner(get(), Run, this);
  JxlDecoderSetInput(get(), Unsigned(file), file.size());
}

absl::StatusOr<JxlDecoderStatus> JxlSession::Next() {
  if (should_stop_()) return Stopped();
  const JxlDecoderStatus status = JxlDecoderProcessInput(get());
  RETURN_IF_ERROR(Check(status));
  return status;
}

absl::Status JxlSession::Check(JxlDecoderStatus status) const {
  if (status == JXL_DEC_NEED_MORE_INPUT) return CutShort(FileFormat::kJxl);
  if (status != JXL_DEC_ERROR) return absl::OkStatus();
  if (should_stop_()) return Stopped();
  if (!refused_memory_) return Damaged(FileFormat::kJxl, "its bitstream is not valid");
  return Invalid("the JPEG XL needs more memory than the limit of ", most_bytes_ / kMiB,
                 " MiB for a picture of its size");
}

void* JxlSession::Allocate(void* session, size_t size_bytes) {
  auto& self = *static_cast<JxlSession*>(session);
  if (size_bytes > static_cast<size_t>(std::max<int64_t>(self.most_bytes_ - self.used_bytes_, 0))) {
    self.refused_memory_ = true;
    return nullptr;
  }
  void* address = std::malloc(size_bytes);
  self.used_bytes_ += static_cast<int64_t>(malloc_usable_size(address));
  return address;
}

void JxlSession::Free(void* session, void* address) {
  static_cast<JxlSession*>(session)->used_bytes_ -=
      static_cast<int64_t>(malloc_usable_size(address));
  std::free(address);
}

// It uses no other thread. It is the only way to stop the library within a frame.
JxlParallelRetCode JxlSession::Run(void* session, void* work, JxlParallelRunInit start,
                                   JxlParallelRunFunction run, uint32_t first, uint32_t end) {
  if (const JxlParallelRetCode code = start(work, 1); code != 0) return code;
  for (uint32_t i = first; i < end; ++i) {
    if (static_cast<JxlSession*>(session)->should_stop_()) return JXL_PARALLEL_RET_RUNNER_ERROR;
    run(work, i, 0);
  }
  return 0;
}

}  // namespace gridfill::codec
