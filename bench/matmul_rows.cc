// The product kernels, against cuBLAS and a device copy.
#include <cublas_v2.h>

#include <random>
#include <vector>

#include "bench/kernel_rows.h"
#include "server/backend/cuda/trials/product_samples.h"

namespace gridfill {
namespace {

absl::Status CublasStatus(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_SUCCESS) return absl::OkStatus();
  return absl::InternalError(absl::StrCat("cuBLAS: ", cublasGetStatusString(status)));
}

// cuBLAS is column-major, so it multiplies the same memory as B times A. Its output is checked too.
absl::StatusOr<double> CublasUs(GpuTimer& timer, ProductSamples& work, bool allow_tf32) {
  cublasHandle_t raw;
  RETURN_IF_ERROR(CublasStatus(cublasCreate(&raw)));
  const Owned<cublasHandle_t, cublasDestroy> handle(raw);
  RETURN_IF_ERROR(CublasStatus(cublasSetStream(raw, timer.runner().stream())));
  RETURN_IF_ERROR(CublasStatus(
      cublasSetMathMode(raw, allow_tf32 ? CUBLAS_TF32_TENSOR_OP_MATH : CUBLAS_DEFAULT_MATH)));

  const int count = static_cast<int>(work.size());
  std::vector<int> m, n, k, pitches[3];
  std::vector<float*> pointers(3 * work.size());
  for (int i = 0; i < count; ++i) {
    const auto& [a, b, c] = work.product(i);
    m.push_back(c.cols);
    n.push_back(c.rows);
    k.push_back(a.cols);
    for (int j = 0; const MatrixView& matrix : {b, a, c}) {
      pitches[j].push_back(matrix.pitch_bytes / 4);
      pointers[j++ * count + i] = matrix.Row<float>(0);
    }
  }
  ASSIGN_OR_RETURN(const DeviceBuffer table, timer.OnDevice(pointers));
  auto** on_device = reinterpret_cast<float**>(table.get());
  const std::vector<cublasOperation_t> plain(count, CUBLAS_OP_N);
  const std::vector<float> ones(count, 1), zeros(count, 0);
  const std::vector<int> group_sizes(count, 1);

  RETURN_IF_ERROR(work.PoisonOutputs());
  ASSIGN_OR_RETURN(const double time_us, timer.PeerUs([&] {
    if (count == 1) {
      return CublasStatus(cublasSgemm(raw, CUBLAS_OP_N, CUBLAS_OP_N, m[0], n[0], k[0], ones.data(),
                                      pointers[0], pitches[0][0], pointers[1], pitches[1][0],
                                      zeros.data(), pointers[2], pitches[2][0]));
    }
    return CublasStatus(cublasSgemmGroupedBatched(
        raw, plain.data(), plain.data(), m.data(), n.data(), k.data(), ones.data(), on_device,
        pitches[0].data(), on_device + count, pitches[1].data(), zeros.data(),
        on_device + 2 * count, pitches[2].data(), count, group_sizes.data()));
  }));
  RETURN_IF_ERROR(work.Check());
  return time_us;
}

struct Case {
  const char* row;
  ProductFamily family;
  int count;
  int min_side;
  int max_side;
};

constexpr Case kCases[] = {
    {"matmul_small_vs_cublas", ProductFamily::kFp32, 256, 16, 128},
    {"matmul_mid_vs_cublas", ProductFamily::kFp32, 256, 16, 512},
    {"matmul_mid_tf32_vs_cublas", ProductFamily::kTf32, 256, 16, 512},
    {"matmul_4096_vs_cublas", ProductFamily::kFp32, 1, 4096, 4096},
    {"elementwise_vs_copy", ProductFamily::kElementwise, 256, 512, 512},
};

absl::Status RunCase(GpuTimer& timer, const Case& of, Results& results) {
  std::mt19937 random(2025);
  std::uniform_int_distribution side(of.min_side, of.max_side);
  std::vector<ProductShape> shapes(of.count);
  int64_t result_bytes = 0;
  for (ProductShape& shape : shapes) {
    shape = {side(random), side(random), side(random)};
    result_bytes += int64_t{4} * shape.m * shape.n;
  }
  ASSIGN_OR_RETURN(const auto work, ProductSamples::Create(timer.gpu(), timer.runner(), of.family,
                                                           shapes, std::min(of.count, 16)));
  if (results.Wants("tuned_vs_best")) {
    std::vector<const Variant*> all;
    for (const Variant& variant : ProductVariants()) all.push_back(&variant);
    ASSIGN_OR_RETURN(const auto names, Launchable(timer.gpu(), all));
    RETURN_IF_ERROR(timer.CompareWithAll(*work, names, of.row));
  }
  if (!results.Wants(of.row)) return absl::OkStatus();
  ASSIGN_OR_RETURN(const GpuTimer::Ours ours, timer.OursUs(*work));
  // The product reads two matrices and writes one; a copy both reads and writes its bytes.
  ASSIGN_OR_RETURN(const double peer_us,
                   of.family == ProductFamily::kElementwise
                       ? timer.CopyUs(3 * result_bytes / 2)
                       : CublasUs(timer, *work, of.family == ProductFamily::kTf32));
  results.AddTimes(of.row, ours.time_us, peer_us, ours.variants);
  return absl::OkStatus();
}

}  // namespace

absl::Status RunMatMulRows(GpuTimer& timer, Results& results) {
  for (const Case& of : kCases) {
    if (results.WantsAny({of.row, "tuned_vs_best"})) RETURN_IF_ERROR(RunCase(timer, of, results));
  }
  return absl::OkStatus();
}

}  // namespace gridfill
