#include "server/rpc/call_register.h"

#include <utility>

#include "grpc/grpc.h"
#include "server/rpc/call.h"

namespace gridfill {

void CallRegister::Abort(absl::FunctionRef<absl::Status(const Call&)> verdict) {
  // Cancelling can run a call's reactions, which take this lock.
  std::vector<std::pair<grpc_call*, absl::Status>> doomed;
  {
    absl::MutexLock lock(mutex_);
    for (Call* call : calls_) {
      if (!call->aborted_with_.ok()) continue;
      call->aborted_with_ = verdict(*call);
      if (call->aborted_with_.ok()) continue;
      // A call that ends this way has no trailers, so its id goes into the message.
      const absl::Status told(
          call->aborted_with_.code(),
          absl::StrCat(call->aborted_with_.message(), " (request ", call->QuotedRequestId(), ")"));
      grpc_call_ref(doomed.emplace_back(call->context_.c_call(), told).first);
    }
  }
  for (const auto& [call, status] : doomed) {
    grpc_call_cancel_with_status(call, static_cast<grpc_status_code>(status.code()),
                                 std::string(status.message()).c_str(), nullptr);
    grpc_call_unref(call);
  }
}

void CallRegister::ForEach(absl::FunctionRef<void(Call&)> visit) const {
  absl::MutexLock lock(mutex_);
  for (Call* call : calls_) visit(*call);
}

std::vector<std::string> CallRegister::RequestIds() const {
  std::vector<std::string> ids;
  ForEach([&](const Call& call) { ids.push_back(call.QuotedRequestId()); });
  return ids;
}

int64_t CallRegister::size() const {
  absl::MutexLock lock(mutex_);
  return std::ssize(calls_);
}

int64_t CallRegister::Add(Call& call) {
  absl::MutexLock lock(mutex_);
  calls_.insert(&call);
  return std::ssize(calls_);
}

void CallRegister::Remove(Call& call) {
  absl::MutexLock lock(mutex_);
  calls_.erase(&call);
}

}  // namespace gridfill
