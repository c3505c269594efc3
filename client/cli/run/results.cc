#include "client/cli/run/results.h"

#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "client/cli/files.h"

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

// A result that cannot be read, or whose journal cannot be, is only made again.
std::optional<Origin> OriginOfFile(const fs::path& path, Journal& journal) {
  absl::StatusOr<std::string> content = ReadFile(path);
  if (!content.ok()) return std::nullopt;
  return journal.Find(path, absl::Cord(*std::move(content))).value_or(std::nullopt);
}

}  // namespace

Results::Results(const ImageFile& file, const std::string& options, const RunArguments& arguments,
                 Journal* journal)
    : file_(file), arguments_(arguments), journal_(journal) {
  if (journal == nullptr) return;
  const std::string source = SourceDigest(file.input);
  for (size_t i = 0; i < file.outputs.size(); ++i) {
    origins_.push_back({Digest(absl::Cord(absl::StrCat(i, " ", options))), source});
  }
}

absl::StatusOr<bool> Results::AreDone(const absl::Cord& image) const {
  if (journal_ == nullptr) return false;
  std::optional<Origin> made_input;  // how an earlier run in place made the input, if one did
  bool done = true;
  for (size_t i = 0; i < origins_.size(); ++i) {
    if (!file_.outputs[i].replaces_input) continue;
    absl::StatusOr<std::optional<Origin>> made = journal_->Find(file_.outputs[i].path, image);
    if (!made.ok()) return made.status();
    made_input = *std::move(made);
    done = made_input && made_input->options == origins_[i].options;
    if (made_input && !done && !arguments_.refilter) {
      return absl::AlreadyExistsError(
          "it is the result of a run with other options; pass --refilter to filter it again");
    }
  }
  const bool input_is_done = made_input && done;
  for (size_t i = 0; i < origins_.size(); ++i) {
    const OutputFile& output = file_.outputs[i];
    if (output.replaces_input) continue;
    const std::optional<Origin> made = OriginOfFile(output.path, *journal_);
    if (!made && output.in_input_folder && Identity(output.path) && !arguments_.overwrite_input) {
      return absl::AlreadyExistsError(
          absl::StrCat("its output would replace ", output.path.string(),
                       ", which is in an input folder; pass --overwrite-input to allow that"));
    }
    done &= made == Origin{origins_[i].options, (input_is_done ? *made_input : origins_[i]).source};
    if (input_is_done && !done) {
      return absl::AlreadyExistsError(absl::StrCat("its result has replaced it already, so ",
                                                   output.path.string(), " cannot be made again"));
    }
  }
  return done;
}

absl::Status Results::Prepare() const {
  absl::Status status;
  for (const OutputFile& output : file_.outputs) {
    status.Update(MakeSubfolders(file_.name, file_.input, output.path));
    status.Update(CheckWritable(output.path));
  }
  return status;
}

absl::Status Results::Write(const v1::ProcessResponse& response) const {
  if (response.results_size() != std::ssize(file_.outputs)) {
    return absl::InternalError("the server's reply has the wrong number of results");
  }
  // The input is replaced last, as the other results cannot be made again without it.
  for (const bool replaces_input : {false, true}) {
    for (int i = 0; i < response.results_size(); ++i) {
      if (file_.outputs[i].replaces_input != replaces_input) continue;
      if (absl::Status status = Write(i, response.results(i).image().encoded()); !status.ok()) {
        return status;
      }
    }
  }
  return absl::OkStatus();
}

absl::Status Results::Write(int output, const absl::Cord& content) const {
  const OutputFile& file = file_.outputs[output];
  if (journal_ != nullptr) {
    absl::Status status =
        Journal::Record(file.path, content, origins_[output], file.replaces_input);
    // Only a run in place can filter a file twice. Elsewhere a lost record costs only time.
    if (!status.ok() && file.replaces_input) return status;
  }
  return WriteFileAtomically(
      file.path, content,
      {.most_permissions = PermissionsFrom(file_.input), .durable = file.replaces_input});
}

}  // namespace gridfill
