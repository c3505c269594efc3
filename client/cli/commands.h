// The work of `gridfill blur` and `gridfill matmul`, given their parsed arguments.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "gridfill/client.h"

namespace gridfill {

struct Session {
  Client client;
  std::string server;
  CallOptions call;
  bool json;
};

struct BlurArguments {
  std::vector<std::string> paths;  // the inputs, then the output
  v1::BlurRequest request;         // all but the images and the output's format
  std::string mask;
  std::string format;
  std::string save_request;
  bool overwrite_input = false;
  int jobs = 128;
};

struct MatMulArguments {
  std::string a;
  std::string b;
  std::string c;
  v1::MatMulRequest request;  // all but the matrices
};

absl::Status RunBlur(const Session& session, BlurArguments arguments);
absl::Status RunMatMul(const Session& session, MatMulArguments arguments);

}  // namespace gridfill
