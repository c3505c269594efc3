#include "client/cli/redact/review.h"

#include <algorithm>
#include <atomic>
#include <iostream>
#include <thread>
#include <utility>

#include "client/cli/escape.h"
#include "client/cli/files.h"
#include "client/cli/redact/outlines.h"
#include "client/cli/redact/page.h"
#include "client/cli/report.h"
#include "server/base/status.h"

namespace gridfill {
namespace {

namespace fs = std::filesystem;

constexpr int kThumbnailQuality = 50;
constexpr int kMostCalls = 8;

absl::StatusOr<v1::ProcessResponse> Thumbnail(const Session& session, const fs::path& result) {
  if (std::error_code ignored; !fs::is_regular_file(result, ignored)) {
    return absl::FailedPreconditionError("it is not a regular file");
  }
  ASSIGN_OR_RETURN(std::string bytes, ReadFile(result));
  v1::ProcessRequest request;
  request.mutable_image()->set_encoded(absl::Cord(std::move(bytes)));
  request.set_first_frame(true);
  v1::Resize& resize = *request.add_steps()->mutable_resize();
  resize.set_max_width(kThumbnailSide);
  resize.set_max_height(kThumbnailSide);
  resize.set_filter(v1::RESIZE_FILTER_AREA);
  v1::Output& output = *request.add_outputs()->mutable_output();
  output.set_format(v1::IMAGE_FORMAT_WEBP);
  output.set_quality(kThumbnailQuality);
  output.set_srgb(true);
  CallOptions call = session.call;
  call.bulk = true;
  absl::StatusOr<v1::ProcessResponse> response = session.client.Process(request, call);
  if (!response.ok()) return Explain(response.status(), session.server);
  if (response->results_size() != 1) return absl::InternalError("the server's reply has no image");
  return response;
}

// The link from the page to a file.
fs::path LinkTo(const fs::path& file, const fs::path& page) {
  std::error_code ignored;  // the link is then empty
  return fs::relative(fs::absolute(file, ignored), fs::absolute(page, ignored).parent_path(),
                      ignored);
}

absl::Status AddPicture(const Session& session, const RedactArguments& arguments,
                        const fs::path& result, const boxes::ImageBoxes& own, v1::Source source,
                        Tile& tile) {
  tile.link = LinkTo(result, arguments.review).string();
  ASSIGN_OR_RETURN(const v1::ProcessResponse response, Thumbnail(session, result));
  // A journal's record may lack the source. Its run had no steps, so the result is as large.
  if (source.width() == 0) source = response.source();
  const v1::Result& thumbnail = response.results(0);
  tile.webp = std::string(thumbnail.image().encoded());
  tile.width = thumbnail.width();
  tile.height = thumbnail.height();
  tile.outlines = OutlinesIn(arguments.request, source, own);
  tile.is_turned = source.orientation() > 1;
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckReviewPath(const RedactArguments& arguments, const FileList& list) {
  const auto is_page = [&](const fs::path& path) { return IsSameFile(path, arguments.review); };
  if (Identity(arguments.review) &&
      (std::ranges::any_of(arguments.run.other_inputs, is_page) ||
       std::ranges::any_of(list.images, is_page, &ImageFile::input))) {
    return absl::AlreadyExistsError("--review would replace the input " + arguments.review);
  }
  return CheckWritable(arguments.review);
}

absl::Status WriteReview(const Session& session, const RedactArguments& arguments,
                         const FileList& list, const boxes::Found& found,
                         const std::vector<Outcome>& outcomes) {
  std::vector<Tile> tiles(list.images.size());
  std::vector<absl::Status> failures(tiles.size());
  std::atomic<size_t> next = 0;
  const auto make_tiles = [&] {
    for (size_t i = next++; i < tiles.size(); i = next++) {
      const ImageFile& file = list.images[i];
      const Outcome& outcome = outcomes[i];
      Tile& tile = tiles[i] = {.name = file.input.string(), .boxes = found.images[i].count()};
      if (!outcome.has_results()) {
        tile.problem =
            outcome.failure.ok() ? "The run stopped before it" : outcome.failure.message();
        continue;
      }
      const fs::path& result = file.outputs.front().path;
      const absl::Status status =
          AddPicture(session, arguments, result, found.images[i], outcome.response.source(), tile);
      if (status.ok()) continue;
      failures[i] = About(result, Prefixed("it has no thumbnail: ", status));
      tile.problem = failures[i].message();
      if (IsAboutTheServer(status)) next = tiles.size();
    }
  };
  std::vector<std::thread> threads(std::min(arguments.run.jobs, kMostCalls));
  for (std::thread& thread : threads) thread = std::thread(make_tiles);
  for (std::thread& thread : threads) thread.join();

  absl::Status first_failure;
  for (const absl::Status& failure : failures) {
    if (IsAboutTheServer(failure)) return failure;
    first_failure.Update(failure);
  }
  mode_t permissions = list.folder_permissions;
  for (const ImageFile& file : list.images) permissions &= PermissionsFrom(file.input);
  RETURN_IF_ERROR(WriteFileAtomically(arguments.review, absl::Cord(ReviewPage(tiles)),
                                      {.most_permissions = permissions}));
  const bool result_is_printed =
      !list.into_folders &&
      std::ranges::any_of(list.images.front().outputs, IsStandardOutput, &OutputFile::path);
  (session.json || result_is_printed ? std::cerr : std::cout)
      << "Check the results in " << Printable(arguments.review) << "\n";
  return first_failure;
}

}  // namespace gridfill
