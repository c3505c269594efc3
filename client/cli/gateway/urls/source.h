// The one place from which image URLs take their files: a folder or a base URL.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "absl/functional/any_invocable.h"
#include "absl/status/statusor.h"
#include "absl/strings/cord.h"
#include "absl/time/time.h"
#include "client/cli/gateway/http/message.h"

namespace gridfill {

struct Fetch {
  std::string path;      // decoded; IsPlainPath holds for it
  HttpRequest& request;  // is charged for the bytes, and outlives the fetch
  int64_t most_bytes;
  absl::Time deadline;
  // Is called once, on any thread. The errors are NOT_FOUND, OUT_OF_RANGE for too large a file,
  // MemoryBound::Full(), and UNAVAILABLE with a cause that is only for the operator.
  absl::AnyInvocable<void(absl::StatusOr<absl::Cord>) &&> done;
};

// Thread-safe.
class Source {
 public:
  virtual ~Source() = default;
  // Returns at once.
  virtual void Start(Fetch fetch) = 0;
};

// Whether a relative path stays below its start, however a file system or an origin reads it.
bool IsPlainPath(std::string_view path);

// A link is followed only if it leads to another file in the folder.
absl::StatusOr<std::unique_ptr<Source>> OpenFolder(const std::string& folder);

// A redirect is followed only if it stays under `base_url`. `ca_file` has the roots for HTTPS.
absl::StatusOr<std::unique_ptr<Source>> OpenOrigin(const std::string& base_url,
                                                   const std::string& ca_file);

}  // namespace gridfill
