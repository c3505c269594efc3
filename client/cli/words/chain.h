// Builds a Process request from words such as resize=1600 and quality=80, in the order given. The
// words are the fields of the proto's Step, Output and ProcessRequest, so a new operation or output
// field needs no code here. Nothing here knows of a command line, and nothing opens a file.
#pragma once

#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "gridfill/v1/gridfill.pb.h"

namespace gridfill {

struct Word {
  enum Role {
    kOperation,      // adds a step
    kStepSetting,    // applies to the step before it
    kOutputSetting,  // applies to the current output, or before the first to all of them
    kRequestSetting,
  };

  std::string name;
  Role role;
  std::string form;  // of its value, for a help text; empty if it needs no value
  const google::protobuf::FieldDescriptor* field;
};

const std::vector<Word>& ChainWords();

class ChainBuilder {
 public:
  // Gives the file that a word such as `mask` names.
  using ImageLoader = std::function<absl::StatusOr<absl::Cord>(std::string_view name)>;

  explicit ChainBuilder(ImageLoader load_image) : load_image_(std::move(load_image)) {}

  // values.h describes `value`. An error starts with the word's name, and spoils the builder.
  absl::Status Add(std::string_view name, std::string_view value);

  // The words that follow belong to a new output. Steps before the first are shared by all.
  void BeginOutput();

  // The request has no image, and at least one output. An error starts with a word's name.
  absl::StatusOr<v1::ProcessRequest> Build() const;

 private:
  absl::Status Add(const Word& word, std::string_view value);
  absl::Status SetOnce(google::protobuf::Message& message, const Word& word,
                       std::string_view value);
  google::protobuf::RepeatedPtrField<v1::Step>& CurrentSteps();

  const ImageLoader load_image_;
  v1::ProcessRequest request_;
  v1::Output shared_output_;
  std::set<std::pair<const google::protobuf::Message*, const Word*>> given_;
};

}  // namespace gridfill
