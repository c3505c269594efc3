// A server in a process of its own, on a free loopback port.
#pragma once

#include <sys/types.h>

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace gridfill {

class ChildServer {
 public:
  // Runs the program of that name beside this one, adds --listen, and waits until it accepts.
  static absl::StatusOr<std::unique_ptr<ChildServer>> Start(const std::string& program,
                                                            std::vector<std::string> flags);
  ~ChildServer();

  const std::string& address() const { return address_; }

 private:
  ChildServer() = default;

  pid_t process_ = 0;
  std::string address_;
};

}  // namespace gridfill
