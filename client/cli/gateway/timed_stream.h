// One request's use of a socket, with a deadline for each direction. The library's own timeouts
// start again with every byte, so a slow caller could hold a connection for ever.
#pragma once

#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <optional>
#include <string>

#include "absl/time/clock.h"
#include "client/cli/gateway/library.h"

namespace gridfill {

class TimedStream : public httplib::Stream {
 public:
  // The time to read starts now, and the time to write with the reply's first byte.
  TimedStream(httplib::Stream& socket, absl::Duration timeout)
      : socket_(socket), timeout_(timeout), read_deadline_(absl::Now() + timeout) {}

  bool read_timed_out() const { return absl::Now() >= read_deadline_; }

  // After a refusal, what follows on the connection may be the rest of a body and not a request.
  void StopReading() { stopped_ = true; }
  bool stopped() const { return stopped_; }

  ssize_t read(char* data, size_t size) override {
    if (stopped_ || read_timed_out()) return -1;
    write_deadline_.reset();  // "100 Continue" was not the reply
    const timeval left = TimeUntil(read_deadline_);
    socket_.set_read_timeout(left.tv_sec, left.tv_usec);
    return socket_.read(data, size);
  }

  ssize_t write(const char* data, size_t size) override {
    if (!write_deadline_) write_deadline_ = absl::Now() + timeout_;
    const timeval left = TimeUntil(*write_deadline_);
    if (absl::Now() >= *write_deadline_ ||
        httplib::detail::select_write(socket(), left.tv_sec, left.tv_usec) <= 0) {
      return -1;
    }
    const ssize_t sent = send(socket(), data, size, MSG_DONTWAIT | MSG_NOSIGNAL);
    return sent < 0 && errno == EAGAIN ? 0 : sent;
  }

  bool is_readable() const override { return socket_.is_readable(); }
  bool wait_readable() const override { return socket_.wait_readable(); }
  bool wait_writable() const override { return socket_.wait_writable(); }
  socket_t socket() const override { return socket_.socket(); }
  time_t duration() const override { return socket_.duration(); }
  void get_remote_ip_and_port(std::string& ip, int& port) const override {
    socket_.get_remote_ip_and_port(ip, port);
  }
  void get_local_ip_and_port(std::string& ip, int& port) const override {
    socket_.get_local_ip_and_port(ip, port);
  }

 private:
  // The library rounds down to milliseconds, and a wait must not end before its deadline.
  static timeval TimeUntil(absl::Time deadline) {
    return absl::ToTimeval(std::max(deadline - absl::Now(), absl::ZeroDuration()) +
                           absl::Milliseconds(1));
  }

  httplib::Stream& socket_;
  const absl::Duration timeout_;
  const absl::Time read_deadline_;
  std::optional<absl::Time> write_deadline_;
  bool stopped_ = false;
};

}  // namespace gridfill
