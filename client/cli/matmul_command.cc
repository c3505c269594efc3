#include <iostream>
#include <utility>

#include "client/cli/commands.h"
#include "client/cli/escape.h"
#include "client/cli/files.h"
#include "client/cli/json.h"
#include "client/cli/npy.h"
#include "client/cli/report.h"

namespace gridfill {
namespace {

absl::Status Load(const std::string& path, v1::Matrix& matrix) {
  const absl::StatusOr<std::string> file = ReadFile(path);
  if (!file.ok()) return file.status();
  absl::StatusOr<NpyMatrix> npy = ParseNpy(*file);
  if (!npy.ok()) return About(path, npy.status());
  if (!npy->converted_from.empty()) {
    std::cerr << "gridfill: converted " << Printable(path) << " from " << npy->converted_from
              << " to float32\n";
  }
  matrix.set_rows(npy->rows);
  matrix.set_cols(npy->cols);
  matrix.set_element_type(npy->half ? v1::ELEMENT_TYPE_F16 : v1::ELEMENT_TYPE_F32);
  matrix.set_data(absl::Cord(std::move(npy->data)));
  return absl::OkStatus();
}

}  // namespace

absl::Status RunMatMul(const Session& session, MatMulArguments arguments) {
  if (IsSameFile(arguments.c, arguments.a) || IsSameFile(arguments.c, arguments.b)) {
    return absl::AlreadyExistsError("the result would replace the input " + arguments.c);
  }
  absl::Status status = Load(arguments.a, *arguments.request.mutable_a());
  if (status.ok()) status = Load(arguments.b, *arguments.request.mutable_b());
  if (!status.ok()) return status;
  absl::StatusOr<v1::MatMulResponse> response =
      session.client.MatMul(arguments.request, session.call);
  if (!response.ok()) return Explain(response.status(), session.server);

  v1::Matrix& c = *response->mutable_c();
  absl::Cord file(NpyHeader(c.rows(), c.cols()));
  file.Append(c.data());
  const mode_t permissions = PermissionsFrom(arguments.a) & PermissionsFrom(arguments.b);
  status = WriteFileAtomically(arguments.c, file, {.most_permissions = permissions});
  if (!status.ok()) return status;
  c.clear_data();
  if (session.json) {
    ReportStream(arguments.c) << JsonLine(ToJson(*response));
  } else {
    ReportStream(arguments.c) << "Wrote " << Printable(arguments.c) << ": " << c.rows() << " by "
                              << c.cols() << ", float32\n"
                              << Describe(response->metrics());
  }
  return absl::OkStatus();
}

}  // namespace gridfill
