#include "client/cli/run/results.h"

#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "client/cli/files.h"
#include "server/base/status.h"

namespace gridfill {
namespace {

namespace fs = std::filesystem;

// Makes the folders that `name` leads through, each no more open than its like on the input's side.
absl::Status MakeSubfolders(const fs::path& name, const fs::path& input, const fs::path& output) {
  if (!name.has_parent_path() || Identity(output.parent_path())) return absl::OkStatus();
  absl::Status status =
      MakeSubfolders(name.parent_path(), input.parent_path(), output.parent_path());
  if (!status.ok()) return status;
  return MakeFolder(output.parent_path(), PermissionsFrom(input.parent_path()));
}

}  // namespace

Results::Results(const ImageFile& file, const std::string& options, const RunArguments& arguments,
                 bool into_folders, Journal& journal)
    : file_(file), arguments_(arguments), into_folders_(into_folders), journal_(journal) {
  const std::string source = SourceDigest(file.input);
  for (size_t i = 0; i < file.outputs.size(); ++i) {
    origins_.push_back({Digest(absl::Cord(absl::StrCat(i, " ", options))), source});
  }
}

absl::StatusOr<std::optional<v1::Source>> Results::FindDone(const absl::Cord& image) const {
  std::optional<JournalRecord> made_input;  // how an earlier run made the input, if it is replaced
  bool done = true;
  for (size_t i = 0; i < origins_.size(); ++i) {
    if (!file_.outputs[i].replaces_input) continue;
    ASSIGN_OR_RETURN(made_input, journal_.Find(file_.outputs[i].path, image));
    done = made_input && made_input->origin.options == origins_[i].options;
    if (made_input && !done && !arguments_.refilter) {
      return absl::AlreadyExistsError(
          "it is the result of a run with other options; pass --refilter to filter it again");
    }
  }
  const bool input_is_done = made_input && done;
  // A result that was asked for by name is made anew, unless that would filter it twice.
  if (!into_folders_ && !input_is_done) return std::nullopt;
  v1::Source picture = input_is_done ? made_input->picture : v1::Source();
  for (size_t i = 0; i < origins_.size(); ++i) {
    const OutputFile& output = file_.outputs[i];
    if (output.replaces_input) continue;
    RETURN_IF_ERROR(CheckIsNoOriginal(output));
    const std::optional<JournalRecord> made = RecordOf(output);
    const Origin wanted = {origins_[i].options,
                           (input_is_done ? made_input->origin : origins_[i]).source};
    done &= made && made->origin == wanted;
    if (done) picture = made->picture;
    if (input_is_done && !done) {
      return absl::AlreadyExistsError(absl::StrCat("its result has replaced it already, so ",
                                                   output.path.string(), " cannot be made again"));
    }
  }
  return done ? std::optional(picture) : std::nullopt;
}

absl::Status Results::Prepare() const {
  absl::Status status;
  for (const OutputFile& output : file_.outputs) {
    status.Update(MakeSubfolders(file_.name, file_.input, output.path));
    status.Update(CheckWritable(output.path));
  }
  return status;
}

absl::Status Results::Write(const absl::Cord& image, const v1::ProcessResponse& response) const {
  if (response.results_size() != std::ssize(file_.outputs)) {
    return absl::InternalError("the server's reply has the wrong number of results");
  }
  // The input is replaced last, as the other results cannot be made again without it.
  for (const bool replaces_input : {false, true}) {
    for (int i = 0; i < response.results_size(); ++i) {
      if (file_.outputs[i].replaces_input != replaces_input) continue;
      RETURN_IF_ERROR(Write(i, image, response));
    }
  }
  return absl::OkStatus();
}

absl::Status Results::Write(int output, const absl::Cord& image,
                            const v1::ProcessResponse& response) const {
  const OutputFile& file = file_.outputs[output];
  const absl::Cord& content = response.results(output).image().encoded();
  // A picture may have been saved there during the call.
  if (const absl::Status status = CheckIsNoOriginal(file); !status.ok()) {
    return About(file_.input, status);
  }
  if (into_folders_ || Journal::IsBeside(file.path)) {
    absl::Status status = Journal::Record(file.path, content, {origins_[output], response.source()},
                                          file.replaces_input);
    // Only a run in place can filter a file twice. Elsewhere a lost record costs only time.
    if (!status.ok() && file.replaces_input) return status;
  }
  return WriteFileAtomically(file.path, content,
                             {.most_permissions = PermissionsFrom(file_.input),
                              .durable = file.replaces_input,
                              .old_bytes = file.replaces_input ? &image : nullptr});
}

absl::Status Results::RemoveStale(absl::Status failure) const {
  // Without its input, a result may be the last copy of the picture.
  if (!Identity(file_.input)) return failure;
  std::string message(failure.message());
  for (size_t i = 0; i < origins_.size(); ++i) {
    const OutputFile& output = file_.outputs[i];
    if (output.replaces_input) continue;
    const std::optional<JournalRecord> made = RecordOf(output);
    if (!made || made->origin == origins_[i]) continue;
    std::error_code error;
    // Through a link, it is the target that was written.
    fs::remove(fs::canonical(output.path, error), error);
    absl::StrAppend(
        &message, "; its earlier result ", output.path.string(),
        error ? " is out of date, but cannot be removed: " + error.message() : " was removed");
  }
  return {failure.code(), message};
}

// A result that cannot be read, or whose journal cannot be, is only made again.
std::optional<JournalRecord> Results::RecordOf(const OutputFile& output) const {
  if (std::error_code ignored; !fs::is_regular_file(output.path, ignored)) return std::nullopt;
  absl::StatusOr<std::string> content = ReadFile(output.path);
  if (!content.ok()) return std::nullopt;
  return journal_.Find(output.path, absl::Cord(*std::move(content))).value_or(std::nullopt);
}

absl::Status Results::CheckIsNoOriginal(const OutputFile& output) const {
  if (!output.in_input_folder || arguments_.overwrite_input || !Identity(output.path) ||
      RecordOf(output)) {
    return absl::OkStatus();
  }
  return absl::AlreadyExistsError(
      absl::StrCat("its output would replace ", output.path.string(),
                   ", which is in an input folder; pass --overwrite-input to allow that"));
}

}  // namespace gridfill
