#include "client/cli/arguments/chain.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "client/cli/arguments/files.h"
#include "client/cli/files.h"
#include "client/cli/options.h"
#include "client/cli/run/image_formats.h"
#include "client/cli/word_help.h"
#include "client/cli/words/values.h"

namespace gridfill {
namespace {

// The builder's errors start with the name of a word.
void ThrowIfWrong(const absl::Status& status) {
  if (!status.ok()) throw CLI::ValidationError(absl::StrCat("--", status.message()));
}

void AddWords(CLI::App& command, Word::Role role, std::vector<TypedWord>& typed) {
  for (const Word& word : ChainWords()) {
    if (word.role != role) continue;
    const auto add = [&typed, &word](const std::string& value) { typed.push_back({&word, value}); };
    const std::string name = "--" + word.name;
    const char* help = HelpFor(word.name);
    CLI::Option* option =
        word.form.empty() ? command.add_flag_callback(
                                name, [add] { add(""); }, help)
                          : Add<std::string>(command, name.c_str(), word.form.c_str(), help, add);
    option->trigger_on_parse();
  }
}

}  // namespace

void AddChainOptions(CLI::App& command, RunArguments& run, std::vector<TypedWord>& typed) {
  command
      .add_option("paths", run.inputs,
                  "Input files and folders. Without --to, the last path is the output")
      ->required();
  AddWords(command, Word::kRequestSetting, typed);
  command.option_defaults()->group("Steps, which run in the order typed");
  AddWords(command, Word::kOperation, typed);
  command.option_defaults()->group("Options for the step typed before them");
  AddWords(command, Word::kStepSetting, typed);
  command.option_defaults()->group("Outputs");
  Add<std::string>(command, "--to", "PATH",
                   "Begins an output, which takes the steps and options after it. Those before "
                   "the first --to apply to all outputs",
                   [&typed](const std::string& path) { typed.push_back({nullptr, path}); })
      ->trigger_on_parse();
  AddWords(command, Word::kOutputSetting, typed);
  AddRunOptions(command, run);
}

v1::ProcessRequest BuildChain(const std::vector<TypedWord>& typed, RunArguments& run) {
  ChainBuilder chain([&run](std::string_view path) {
    return absl::StatusOr<absl::Cord>(ReadFile(run.other_inputs.emplace_back(path)));
  });
  for (const auto& [word, value] : typed) {
    if (word != nullptr) {
      ThrowIfWrong(chain.Add(word->name, value));
    } else {
      chain.BeginOutput();
      run.targets.push_back({value});
    }
  }
  absl::StatusOr<v1::ProcessRequest> request = chain.Build();
  ThrowIfWrong(request.status());
  if (run.targets.empty()) {
    run.targets.emplace_back();
    TakeLastPathAsTarget(run);
  }
  for (int i = 0; i < request->outputs_size(); ++i) {
    const v1::Output& output = request->outputs(i).output();
    if (output.format() == v1::IMAGE_FORMAT_RAW) {
      throw CLI::ValidationError("--format", "raw pixels cannot be written to a file");
    }
    run.targets[i].format = ExtensionOf(output.format());
    run.targets[i].preserve = output.preserve();
  }
  return *std::move(request);
}

void SetField(const std::string& option, google::protobuf::Message& message,
              const std::string& field, const std::string& text) {
  const absl::Status status =
      SetFromText(message, *message.GetDescriptor()->FindFieldByName(field), text);
  if (!status.ok()) throw CLI::ValidationError(option, std::string(status.message()));
}

}  // namespace gridfill
