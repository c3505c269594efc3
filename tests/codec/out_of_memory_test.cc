// A lack of memory is the server's problem, and must never be blamed on the file.
#include <gtest/gtest.h>

#include <cerrno>
#include <new>
#include <vector>

#include "server/base/status.h"
#include "server/codec/codec.h"
#include "tests/codec/expect.h"
#include "tests/codec/samples.h"

namespace {

// Counts allocations of a KiB or more. The one that takes it to 0 fails.
thread_local int countdown = 0;

}  // namespace

// The libraries are shared objects, so they call this in place of glibc's.
extern "C" void* __libc_malloc(size_t size_bytes);  // NOLINT(bugprone-reserved-identifier)
extern "C" void* malloc(size_t size_bytes) noexcept {
  if (size_bytes < 1024 || countdown == 0) return __libc_malloc(size_bytes);
  if (--countdown > 0) return __libc_malloc(size_bytes);
  errno = ENOMEM;
  return nullptr;
}

namespace gridfill {
namespace {

absl::Status ProbeAndDecode(const Sample& sample, uint8_t* pixels) {
  ASSIGN_OR_RETURN(const FileInfo info, Probe(sample.file, kMaxPixels));
  return Decode(sample.file, info, pixels, Never);
}

TEST(EverySample, IsNotCalledDamagedWhenAnAllocationFails) {
  for (const Sample& sample : Samples()) {
    std::vector<uint8_t> pixels(sample.picture.layout.size_bytes());
    ASSERT_EQ(ProbeAndDecode(sample, pixels.data()), absl::OkStatus());
    for (int failing = 1; countdown == 0; ++failing) {
      countdown = failing;
      try {
        const absl::Status status = ProbeAndDecode(sample, pixels.data());
        EXPECT_EQ(status, absl::OkStatus()) << sample.name << ", allocation " << failing;
      } catch (const std::bad_alloc&) {
        EXPECT_EQ(countdown, 0);
      }
    }
    countdown = 0;
  }
}

}  // namespace
}  // namespace gridfill
