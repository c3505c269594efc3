// Blurs a file through gridfill::Client.
#include <fstream>
#include <iostream>
#include <iterator>
#include <string>

#include "gridfill/client.h"

int main(int argc, char** argv) {
  if (argc != 4) {
    std::cerr << "usage: blur HOST:PORT IN OUT\n";
    return 2;
  }
  std::ifstream input(argv[2], std::ios::binary);
  if (!input) {
    std::cerr << "cannot read " << argv[2] << "\n";
    return 1;
  }
  gridfill::v1::BlurRequest request;
  request.mutable_image()->set_encoded(std::string(std::istreambuf_iterator<char>(input), {}));
  request.mutable_gaussian()->set_sigma(5);

  gridfill::ClientOptions options;
  options.server = argv[1];
  const auto response = gridfill::Client(options).Blur(request);
  if (!response.ok()) {
    std::cerr << response.status() << "\n";
    return 1;
  }
  if (!(std::ofstream(argv[3], std::ios::binary) << response->image().encoded() << std::flush)) {
    std::cerr << "cannot write " << argv[3] << "\n";
    return 1;
  }
}
