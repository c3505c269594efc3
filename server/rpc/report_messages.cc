#include "server/ops/blur/window.h"
#include "server/ops/regions/shapes.h"
#include "server/rpc/messages.h"

namespace gridfill {

void FillMetrics(const JobMetrics& metrics, v1::LaunchMetrics& out) {
  out.set_decoder(metrics.decoder);
  out.set_encoder(metrics.encoder);
  const StageClock& clock = metrics.clock;
  out.set_read_wait_us(clock.time_us(StageClock::kReadWait));
  out.set_read_us(clock.time_us(StageClock::kRead));
  out.set_plan_us(clock.time_us(StageClock::kPlan));
  out.set_admit_wait_us(clock.time_us(StageClock::kAdmitWait));
  out.set_queue_us(clock.time_us(StageClock::kQueue));
  out.set_decode_us(clock.time_us(StageClock::kDecode));
  out.set_compute_us(clock.time_us(StageClock::kCompute));
  out.set_encode_us(clock.time_us(StageClock::kEncode));
  out.set_total_us(clock.total_us());
  v1::Batch& batch = *out.mutable_batch();
  batch.set_id(metrics.batch.id);
  batch.set_size(metrics.batch.size);
  batch.set_upload_us(metrics.batch.upload_us);
  batch.set_download_us(metrics.batch.download_us);
  out.mutable_launches()->Reserve(static_cast<int>(metrics.launches.size()));
  for (const LaunchRecord& record : metrics.launches) {
    v1::Launch& launch = *out.add_launches();
    launch.set_variant(record.variant);
    launch.set_grid_blocks(record.grid_blocks);
    launch.set_request_blocks(record.request_blocks);
    launch.set_block_x(record.block_x);
    launch.set_block_y(record.block_y);
    launch.set_registers_per_thread(record.registers_per_thread);
    launch.set_shared_bytes_per_block(record.shared_bytes_per_block);
    launch.set_occupancy(record.occupancy);
    launch.set_waves(record.waves);
    launch.set_sms_used(record.sms_used);
    launch.set_kernel_us(record.kernel_us);
  }
}

v1::GetServerInfoResponse DescribeServer(const Pipeline& pipeline, int max_batch) {
  const BackendInfo& backend = pipeline.backend->info();
  v1::GetServerInfoResponse info;
  info.set_version(GRIDFILL_VERSION);
  info.set_backend(backend.name);
  info.mutable_device()->set_name(backend.device_name);
  info.mutable_device()->set_sm_count(backend.sm_count);
  if (const std::optional<SmLimits>& sm = backend.sm_limits) {
    v1::SmLimits& out = *info.mutable_device()->mutable_sm_limits();
    out.set_threads(sm->threads);
    out.set_blocks(sm->blocks);
    out.set_registers(sm->registers);
    out.set_shared_bytes(sm->shared_bytes);
    out.set_reserved_shared_bytes_per_block(sm->reserved_shared_bytes_per_block);
    out.set_shared_unit_bytes(sm->shared_unit_bytes);
    out.set_threads_per_block(sm->threads_per_block);
  }
  v1::Limits& limits = *info.mutable_limits();
  limits.set_max_message_bytes(pipeline.limits.message_bytes);
  limits.set_max_image_pixels(pipeline.limits.image_pixels);
  limits.set_max_work_bytes(pipeline.limits.work_bytes);
  limits.set_max_image_side(kMaxImageSide);
  limits.set_max_matrix_side(kMaxMatrixSide);
  limits.set_max_sigma(kMaxSigma);
  limits.set_max_window(kMaxWindow);
  limits.set_max_regions(kMaxRegions);
  limits.set_max_batch(max_batch);
  limits.set_max_steps(kMaxSteps);
  limits.set_max_outputs(kMaxOutputs);
  limits.set_max_cost_s(pipeline.limits.cost_ns / 1e9);
  for (const TuningRow& row : backend.tuning.rows) {
    v1::Tuning& tuning = *info.add_tuning();
    tuning.set_operation(row.operation);
    tuning.set_workload(row.workload);
    tuning.set_chosen(row.chosen);
    for (const auto& [variant, time_us] : row.candidates) {
      v1::Candidate& candidate = *tuning.add_candidates();
      candidate.set_variant(variant);
      candidate.set_time_us(time_us);
    }
  }
  return info;
}

absl::Status CheckListed(const v1::LaunchOptions& launch, const Pipeline& pipeline) {
  const BackendInfo& backend = pipeline.backend->info();
  if (launch.variant().empty() || backend.tuning.Lists(launch.variant())) return absl::OkStatus();
  return Invalid("launch.variant is none of those that GetServerInfo lists on the ", backend.name,
                 " back end");
}

}  // namespace gridfill
