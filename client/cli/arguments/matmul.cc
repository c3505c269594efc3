#include "client/cli/arguments/arguments.h"
#include "client/cli/options.h"
#include "client/cli/word_help.h"

namespace gridfill {

void AddMatMulOptions(CLI::App& matmul, MatMulArguments& arguments) {
  v1::MatMulRequest& request = arguments.request;
  matmul.add_option("A.npy", arguments.a, "The left matrix. float64 and integers become float32")
      ->required();
  matmul.add_option("B.npy", arguments.b, "The right matrix")->required();
  matmul.add_option("C.npy", arguments.c, "Where to write the float32 result")->required();
  matmul.add_flag_callback(
      "--transpose-a", [&] { request.set_transpose_a(true); }, "Use A's transpose");
  matmul.add_flag_callback(
      "--transpose-b", [&] { request.set_transpose_b(true); }, "Use B's transpose");
  matmul.add_flag_callback(
      "--elementwise", [&] { request.set_mode(v1::MAT_MUL_MODE_ELEMENTWISE); },
      "Multiply element by element");
  matmul.add_flag_callback(
      "--tf32", [&] { request.set_precision(v1::PRECISION_TF32); },
      "Allow tensor cores, which are quicker but round the inputs to 11 bits");
  Add<std::string>(matmul, "--variant", "NAME", HelpFor("variant"),
                   [&](const std::string& name) { request.mutable_launch()->set_variant(name); });
}

}  // namespace gridfill
