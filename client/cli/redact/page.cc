#include "client/cli/redact/page.h"

#include <array>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "client/cli/escape.h"

namespace gridfill {
namespace {

// Browsers skip a sheet that is off the screen, with its backgrounds. They would decode an <img>
// with a data URL at once.
constexpr size_t kTilesInSheet = 60;

constexpr std::string_view kHead = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Redaction review</title>
<style>
:root { color-scheme: light dark; font: 15px/1.4 system-ui, sans-serif }
body { margin: 1rem }
nav { display: flex; flex-wrap: wrap; gap: .25rem 1.5rem }
h2 { margin: 2rem 0 0 }
.sheet { display: grid; grid-template-columns: repeat(auto-fill, 320px); gap: 1rem; margin-bottom: 1rem;
  content-visibility: auto; contain-intrinsic-size: auto none auto 4000px }
figure { margin: 0 }
figcaption, li { overflow-wrap: anywhere }
small { opacity: .7 }
svg { display: block; background: #888 0 0 / 100% 100% }
polygon { fill: none; stroke: #0f0; stroke-width: 1.5; filter: drop-shadow(0 0 1px #000) }
</style>
<h1>Redaction review</h1>
<p>Each outline is a box as the detector gave it. Look for anything that should be hidden and is not.
Click a picture to open its result at full size.
)";

enum Group { kNoBoxes, kTurned, kOthers, kNoPicture, kGroups };

struct Heading {
  std::string_view title;
  std::string_view advice;
};

constexpr Heading kHeadings[kGroups] = {
    {"No boxes", "Nothing was hidden in these. The detector may have missed something."},
    {"Stored turned",
     "These are shown turned by their EXIF orientation. If the outlines miss their subjects, "
     "run again from the originals, with or without --stored-coordinates."},
    {"With boxes", ""},
    {"Not shown", ""}};

Group GroupOf(const Tile& tile) {
  if (!tile.problem.empty()) return kNoPicture;
  if (tile.boxes == 0) return kNoBoxes;
  return tile.is_turned ? kTurned : kOthers;
}

std::string AsText(std::string_view bytes) {
  return absl::StrReplaceAll(Printable(bytes),
                             {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}});
}

// With its colons escaped too, a path cannot name a scheme.
std::string AsUrl(std::string_view path) {
  std::string url;
  for (const char c : path) {
    if (absl::ascii_isalnum(c) || std::string_view("/.-_").find(c) != std::string_view::npos) {
      url += c;
    } else {
      absl::StrAppendFormat(&url, "%%%02X", static_cast<uint8_t>(c));
    }
  }
  return url;
}

void AppendFigure(const Tile& tile, std::string& page) {
  const std::string name = AsText(tile.name);
  absl::StrAppendFormat(&page,
                        R"(<figure><a href="%s" aria-label="%s"><svg width="%d" height="%d" )"
                        R"html(style="background-image:url(data:image/webp;base64,%s)">)html",
                        AsUrl(tile.link), name, tile.width, tile.height,
                        absl::Base64Escape(tile.webp));
  for (const Outline& outline : tile.outlines) {
    page += R"(<polygon points=")";
    for (const auto& [x, y] : outline) {
      absl::StrAppendFormat(&page, "%.1f,%.1f ", x * tile.width, y * tile.height);
    }
    page += R"("/>)";
  }
  absl::StrAppendFormat(&page,
                        "</svg></a><figcaption><bdi>%s</bdi> <small>%d box%s%s</small>"
                        "</figcaption></figure>\n",
                        name, tile.boxes, tile.boxes == 1 ? "" : "es",
                        tile.is_turned ? ", stored turned" : "");
}

void AppendSheets(const std::vector<const Tile*>& tiles, std::string& page) {
  for (size_t i = 0; i < tiles.size(); ++i) {
    if (i % kTilesInSheet == 0) page += "<div class=\"sheet\">\n";
    AppendFigure(*tiles[i], page);
    if ((i + 1) % kTilesInSheet == 0 || i + 1 == tiles.size()) page += "</div>\n";
  }
}

void AppendProblems(const std::vector<const Tile*>& tiles, std::string& page) {
  page += "<ul>\n";
  for (const Tile* tile : tiles) {
    absl::StrAppend(&page, "<li><b><bdi>", AsText(tile->name), "</bdi></b><br>",
                    AsText(tile->problem), "\n");
  }
  page += "</ul>\n";
}

}  // namespace

std::string ReviewPage(const std::vector<Tile>& tiles) {
  std::array<std::vector<const Tile*>, kGroups> groups;
  for (const Tile& tile : tiles) groups[GroupOf(tile)].push_back(&tile);
  std::string page = absl::StrCat(kHead, "<nav>\n");
  for (int group = 0; group < kGroups; ++group) {
    if (groups[group].empty()) continue;
    absl::StrAppendFormat(&page, "<a href=\"#group%d\">%s: %d</a>\n", group, kHeadings[group].title,
                          groups[group].size());
  }
  page += "</nav>\n";
  for (int group = 0; group < kGroups; ++group) {
    if (groups[group].empty()) continue;
    absl::StrAppendFormat(&page, "<h2 id=\"group%d\">%s</h2>\n<p>%s</p>\n", group,
                          kHeadings[group].title, kHeadings[group].advice);
    (group == kNoPicture ? AppendProblems : AppendSheets)(groups[group], page);
  }
  return page;
}

}  // namespace gridfill
