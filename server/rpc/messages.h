// Protobuf messages to validated jobs, and back. Protobuf goes no further into the server.
#pragma once

#include <memory>
#include <string>

#include "gridfill/v1/gridfill.pb.h"
#include "server/pipeline/blur_job.h"
#include "server/pipeline/matmul_job.h"

namespace gridfill {

// The job shares the request's payload, and is not yet started.
absl::StatusOr<std::shared_ptr<BlurJob>> MakeJob(const v1::BlurRequest& request,
                                                 Pipeline& pipeline);
absl::StatusOr<std::shared_ptr<MatMulJob>> MakeJob(const v1::MatMulRequest& request,
                                                   Pipeline& pipeline);

// All but the metrics.
void FillResult(const BlurJob& job, v1::BlurResponse& response);
void FillResult(const MatMulJob& job, v1::MatMulResponse& response);

// All but the request's id, the back end and the total time.
void FillMetrics(const JobMetrics& metrics, v1::LaunchMetrics& out);

// All but the totals.
v1::GetServerInfoResponse DescribeServer(const Pipeline& pipeline, int max_batch);

// Refuses a pinned variant that GetServerInfo does not list for the operation.
absl::Status CheckListed(const v1::LaunchOptions& launch, const char* operation,
                         const Pipeline& pipeline);

// Proto3 lets any number through as an enum.
template <typename Enum>
absl::Status CheckEnum(Enum value, std::string_view field) {
  if (google::protobuf::GetEnumDescriptor<Enum>()->FindValueByNumber(value) != nullptr)
    return absl::OkStatus();
  return Invalid(field, " has the unknown value ", static_cast<int>(value));
}

inline absl::Status CheckRange(int64_t value, int64_t least, int64_t most, std::string_view field) {
  if (value >= least && value <= most) return absl::OkStatus();
  return Invalid(field, " is ", value, ", but must be from ", least, " to the limit of ", most);
}

}  // namespace gridfill
