// One pass of libjxl over a file, within a bound on memory.
#pragma once

#include <jxl/decode.h>

#include <cstdint>
#include <string_view>

#include "absl/status/statusor.h"
#include "server/codec/codec.h"
#include "server/codec/handle.h"

namespace gridfill::codec {

// A file's headers do not say how much memory its layers, patches and trees take. So the library
// is refused any beyond what the request was charged.
class JxlSession {
 public:
  // `events` are those that Next returns. The other arguments outlive the session.
  JxlSession(std::string_view file, int events, int64_t most_bytes, ShouldStop should_stop);
  JxlSession(const JxlSession&) = delete;
  JxlSession& operator=(const JxlSession&) = delete;

  JxlDecoder* get() const { return decoder_.get(); }
  // JXL_DEC_SUCCESS comes last.
  absl::StatusOr<JxlDecoderStatus> Next();
  absl::Status Check(JxlDecoderStatus status) const;

 private:
  static void* Allocate(void* session, size_t size_bytes);
  static void Free(void* session, void* address);
  static JxlParallelRetCode Run(void* session, void* work, JxlParallelRunInit start,
                                JxlParallelRunFunction run, uint32_t first, uint32_t end);

  const ShouldStop should_stop_;
  const int64_t most_bytes_;
  int64_t used_bytes_ = 0;
  bool refused_memory_ = false;
  Handle<JxlDecoder, JxlDecoderDestroy> decoder_;
};

}  // namespace gridfill::codec
