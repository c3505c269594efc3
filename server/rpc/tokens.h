// Who may call: the bearer tokens of a file, which may change while the server runs.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "server/base/clock.h"

namespace gridfill {

// Thread-safe.
class Tokens {
 public:
  struct Token {
    std::string name;  // may be empty
    std::array<unsigned char, 32> digest;
  };

  // With an empty path, every caller passes.
  explicit Tokens(std::string path) : path_(std::move(path)) {}

  // Reads the file. If it is bad, the tokens stay as they were.
  absl::Status Load() ABSL_LOCKS_EXCLUDED(mutex_);
  // Call it several times a second, from one thread.
  void Review(Clock::time_point now) ABSL_LOCKS_EXCLUDED(mutex_);

  // The token's name. It takes the same time however much of a token is right.
  absl::StatusOr<std::string> Check(std::string_view authorization_header)
      ABSL_LOCKS_EXCLUDED(mutex_);

 private:
  absl::Status Reload() ABSL_LOCKS_EXCLUDED(mutex_);
  std::optional<std::string> Find(std::string_view token) const ABSL_LOCKS_EXCLUDED(mutex_);

  const std::string path_;
  Clock::time_point reviewed_at_;
  absl::Status logged_;
  mutable absl::Mutex mutex_;
  std::vector<Token> current_ ABSL_GUARDED_BY(mutex_);
  // Those of the last two reviews. They still pass, as the file may be only half written.
  std::array<std::vector<Token>, 2> recent_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace gridfill
