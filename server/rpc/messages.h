// Protobuf messages to jobs, and back.
#pragma once

#include <memory>
#include <string>

#include "gridfill/v1/gridfill.pb.h"
#include "server/pipeline/image_job.h"
#include "server/pipeline/matmul_job.h"

namespace gridfill {

// The job shares the request's payload, and is not yet started.
absl::StatusOr<std::shared_ptr<ImageJob>> MakeJob(v1::ProcessRequest request, Pipeline& pipeline,
                                                  Arrival arrival);
absl::StatusOr<std::shared_ptr<ImageJob>> MakeJob(v1::BlurRequest request, Pipeline& pipeline,
                                                  Arrival arrival);
absl::StatusOr<std::shared_ptr<ImageJob>> MakeJob(v1::InspectRequest request, Pipeline& pipeline,
                                                  Arrival arrival);
absl::StatusOr<std::shared_ptr<MatMulJob>> MakeJob(v1::MatMulRequest request, Pipeline& pipeline,
                                                   Arrival arrival);

// All but the metrics.
void FillResult(const ImageJob& job, v1::ProcessResponse& response);
void FillResult(const ImageJob& job, v1::BlurResponse& response);
void FillResult(const ImageJob& job, v1::InspectResponse& response);
void FillResult(const MatMulJob& job, v1::MatMulResponse& response);

// All but the request's id and the back end.
void FillMetrics(const JobMetrics& metrics, v1::LaunchMetrics& out);

// All but the totals.
v1::GetServerInfoResponse DescribeServer(const Pipeline& pipeline, int max_batch);

// Refuses a pinned variant that GetServerInfo does not list.
absl::Status CheckListed(const v1::LaunchOptions& launch, const Pipeline& pipeline);

}  // namespace gridfill
