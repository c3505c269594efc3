#include "client/cli/words/chain.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/cli/words/values.h"

namespace gridfill {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::Message;
using Field = google::protobuf::FieldDescriptor;

bool IsImage(const Field& field) { return field.message_type() == v1::Image::descriptor(); }

Word WordFor(const Field& field, Word::Role role) {
  Word word = {Spelled(field.name()), role, IsImage(field) ? "FILE" : FormOf(field), &field};
  if (field.message_type() == v1::Overlay::descriptor()) word.form.insert(0, "FILE");
  if (field.cpp_type() == Field::CPPTYPE_BOOL) word.form.clear();
  // Each use of these three adds one shape.
  if (word.name == "relative-rects") word.name = "relative-region";
  if (word.name == "rects") word.name = "region";
  if (word.name == "polygons") word.name = "polygon";
  return word;
}

std::vector<Word> ListWords() {
  std::vector<Word> words;
  const auto add_fields = [&](const Descriptor& type, Word::Role role, auto wanted) {
    for (int i = 0; i < type.field_count(); ++i) {
      if (wanted(*type.field(i))) words.push_back(WordFor(*type.field(i), role));
    }
  };
  const auto all = [](const Field&) { return true; };
  const auto is_operation = [](const Field& field) {
    return field.real_containing_oneof() != nullptr;
  };
  add_fields(*v1::Step::descriptor(), Word::kOperation, is_operation);
  add_fields(*v1::Regions::descriptor(), Word::kStepSetting, all);
  add_fields(*v1::Step::descriptor(), Word::kStepSetting, [&](const Field& field) {
    return !is_operation(field) && field.message_type() != v1::Regions::descriptor();
  });
  add_fields(*v1::Output::descriptor(), Word::kOutputSetting, all);
  add_fields(*v1::LaunchOptions::descriptor(), Word::kRequestSetting, all);
  add_fields(*v1::ProcessRequest::descriptor(), Word::kRequestSetting,
             [](const Field& field) { return field.message_type() == nullptr; });
  return words;
}

// Regions without a shape filter no pixel, so the picture would come back unfiltered.
absl::Status CheckShapes(const google::protobuf::RepeatedPtrField<v1::Step>& steps) {
  for (const v1::Step& step : steps) {
    const v1::Regions& regions = step.regions();
    const int shapes =
        regions.rects_size() + regions.relative_rects_size() + regions.polygons_size();
    if (!step.has_regions() || shapes > 0) continue;
    const char* word = regions.has_found_on()   ? "found-on"
                       : regions.feather() != 0 ? "feather"
                                                : "grow";
    return absl::InvalidArgumentError(absl::StrCat(word, ": its step has no region or polygon"));
  }
  return absl::OkStatus();
}

absl::Status NoSuchWord() {
  const auto name = [](std::string* text, const Word& word) { *text += word.name; };
  return absl::InvalidArgumentError("there is no such step or setting, only " +
                                    absl::StrJoin(ChainWords(), ", ", name));
}

}  // namespace

const std::vector<Word>& ChainWords() {
  static const auto& words = *new std::vector<Word>(ListWords());
  return words;
}

absl::Status ChainBuilder::Add(std::string_view name, std::string_view value) {
  const auto word = std::ranges::find_if(
      ChainWords(), [&](const Word& known) { return IsSameName(known.name, name); });
  const absl::Status status = word == ChainWords().end() ? NoSuchWord() : Add(*word, value);
  return status.ok() ? status
                     : absl::Status(status.code(), absl::StrCat(name, ": ", status.message()));
}

absl::Status ChainBuilder::Add(const Word& word, std::string_view value) {
  const Descriptor* owner = word.field->containing_type();
  if (word.role == Word::kOperation) return SetOnce(*CurrentSteps().Add(), word, value);
  if (word.role == Word::kStepSetting) {
    if (CurrentSteps().empty()) {
      return absl::InvalidArgumentError("it must come right after the step that it applies to");
    }
    v1::Step& step = *CurrentSteps().rbegin();
    if (owner == v1::Step::descriptor()) return SetOnce(step, word, value);
    return SetOnce(*step.mutable_regions(), word, value);
  }
  if (word.role == Word::kOutputSetting) {
    if (request_.outputs().empty()) return SetOnce(shared_output_, word, value);
    return SetOnce(*request_.mutable_outputs()->rbegin()->mutable_output(), word, value);
  }
  if (owner == v1::ProcessRequest::descriptor()) return SetOnce(request_, word, value);
  return SetOnce(*request_.mutable_launch(), word, value);
}

absl::Status ChainBuilder::SetOnce(Message& message, const Word& word, std::string_view value) {
  const Field& field = *word.field;
  if (!field.is_repeated() && !given_.emplace(&message, &word).second) {
    return absl::InvalidArgumentError("it is given twice");
  }
  const bool overlays = field.message_type() == v1::Overlay::descriptor();
  if (!IsImage(field) && !overlays) return SetFromText(message, field, value);
  // An overlay's file may have commas in its name, so its settings start at the last before a '='.
  const size_t equals = overlays ? value.find('=', value.find(',')) : std::string_view::npos;
  const size_t comma = equals == std::string_view::npos ? equals : value.rfind(',', equals);
  if (comma != std::string_view::npos) {
    const absl::Status status = SetFromText(message, field, value.substr(comma + 1));
    if (!status.ok()) return status;
  }
  absl::StatusOr<absl::Cord> file = load_image_(value.substr(0, comma));
  if (!file.ok()) return file.status();
  auto& step = google::protobuf::DownCastMessage<v1::Step>(message);
  (overlays ? step.mutable_overlay()->mutable_image() : step.mutable_mask())
      ->set_encoded(*std::move(file));
  return absl::OkStatus();
}

google::protobuf::RepeatedPtrField<v1::Step>& ChainBuilder::CurrentSteps() {
  return request_.outputs().empty() ? *request_.mutable_steps()
                                    : *request_.mutable_outputs()->rbegin()->mutable_steps();
}

void ChainBuilder::BeginOutput() { request_.add_outputs(); }

absl::StatusOr<v1::ProcessRequest> ChainBuilder::Build() const {
  v1::ProcessRequest request = request_;
  if (request.outputs().empty()) request.add_outputs();
  absl::Status status = CheckShapes(request.steps());
  for (v1::Branch& branch : *request.mutable_outputs()) {
    status.Update(CheckShapes(branch.steps()));
    v1::Output output = shared_output_;
    output.MergeFrom(branch.output());
    *branch.mutable_output() = std::move(output);
  }
  if (!status.ok()) return status;
  return request;
}

}  // namespace gridfill
