// A CSV file has a header that names its columns, and then a box in each row.
#include <algorithm>
#include <array>
#include <boost/tokenizer.hpp>
#include <set>
#include <string_view>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "client/cli/boxes/box_file.h"
#include "client/cli/boxes/text.h"
#include "server/base/status.h"

namespace gridfill::boxes {
namespace {

// Those before kScore are required, and those from kX to before kClass hold numbers. With corners,
// kWidth and kHeight hold the right and the bottom.
enum Column {
  kFile,
  kX,
  kY,
  kWidth,
  kHeight,
  kScore,
  kImageWidth,
  kImageHeight,
  kRotation,
  kClass,
  kUnit,
  kColumns
};

// What a header may call each column, with the preferred name first.
const std::array<std::vector<std::string>, kColumns> kColumnNames = {{
    {"file", "filename", "file_name", "image", "path"},
    {"x", "left"},
    {"y", "top"},
    {"width", "w"},
    {"height", "h"},
    {"score", "confidence", "conf"},
    {"image_width"},
    {"image_height"},
    {"rotation", "angle"},
    {"class", "label", "category"},
    {"unit", "units"},
}};

// Not x1 or x2, which also name a face's landmarks.
const std::array<std::vector<std::string>, 4> kCornerNames = {
    {{"xmin", "x_min"}, {"ymin", "y_min"}, {"xmax", "x_max"}, {"ymax", "y_max"}}};

using Cells = std::vector<std::string>;

struct Header {
  size_t line = 0;
  char separator = ',';
  Cells names;
  std::array<std::optional<size_t>, kColumns> positions;
  bool has_corners = false;

  bool Has(std::string_view name) const { return std::ranges::count(names, name) > 0; }

  std::optional<size_t> PositionOf(const std::vector<std::string>& choices) const {
    for (const std::string& name : choices) {
      if (Has(name)) return std::ranges::find(names, name) - names.begin();
    }
    return std::nullopt;
  }
};

struct Row {
  std::string place;
  std::array<std::string, kColumns> cells;
};

// Without outer spaces, and without the empty cells at the end.
Cells Split(std::string_view line, char separator) {
  // No escape character, as a backslash belongs to a Windows path.
  const boost::escaped_list_separator<char> dialect("", std::string(1, separator), "\"");
  Cells cells;
  for (const std::string& cell : boost::tokenizer<boost::escaped_list_separator<char>, const char*>(
           line.data(), line.data() + line.size(), dialect)) {
    cells.emplace_back(absl::StripAsciiWhitespace(cell));
  }
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

Cells AsNames(Cells cells) {
  for (std::string& cell : cells) cell = absl::StrReplaceAll(Folded(cell), {{" ", "_"}});
  return cells;
}

Header AsHeader(size_t line, std::string_view text, char separator) {
  Header header = {line, separator, AsNames(Split(text, separator))};
  for (int column = 0; column < kColumns; ++column) {
    header.positions[column] = header.PositionOf(kColumnNames[column]);
  }
  header.has_corners = std::ranges::all_of(
      kCornerNames, [&](const auto& names) { return header.PositionOf(names).has_value(); });
  // A width beside the corners is the image's in some files and the box's in others, so it is
  // unused.
  for (int i = 0; header.has_corners && i < 4; ++i) {
    header.positions[kX + i] = header.PositionOf(kCornerNames[i]);
  }
  return header;
}

// The first line that names all required columns. Titles and notes may stand above it.
absl::StatusOr<Header> FindHeader(std::string_view path,
                                  const std::vector<std::string_view>& lines) {
  std::optional<std::vector<std::string>> fewest_missing;
  for (size_t line = 0; line < lines.size(); ++line) {
    for (const char separator : {',', ';', '\t'}) {
      Header header = AsHeader(line, lines[line], separator);
      std::vector<std::string> missing;
      for (int column = 0; column < kScore; ++column) {
        if (!header.positions[column]) missing.push_back(kColumnNames[column][0]);
      }
      if (missing.empty()) return header;
      if (!fewest_missing || missing.size() < fewest_missing->size()) fewest_missing = missing;
    }
  }
  return Invalid(path,
                 ": has no CSV header with file, x, y, width and height, or with file, xmin, ymin, "
                 "xmax and ymax: it lacks ",
                 Listed(*fewest_missing));
}

absl::StatusOr<std::vector<Row>> ReadRows(std::string_view path,
                                          const std::vector<std::string_view>& lines,
                                          const Header& header) {
  for (const std::optional<size_t> position : header.positions) {
    if (position && std::ranges::count(header.names, header.names[*position]) > 1) {
      return Invalid(path, ": has two columns named '", header.names[*position], "'");
    }
  }
  std::vector<Row> rows;
  for (size_t line = 0; line < lines.size(); ++line) {
    const std::string place = absl::StrCat(path, ": line ", line + 1);
    const Cells cells = Split(lines[line], header.separator);
    if (line < header.line) {
      // Sorting a file moves its header down among the rows.
      const auto is_number = [](const std::string& cell) {
        return ParseEitherMark(cell).has_value();
      };
      if (std::ranges::count_if(cells, is_number) < 4) continue;
      return Invalid(place, " looks like a box, but is above the header");
    }
    // Files that were joined repeat the header.
    if (cells.empty() || AsNames(cells) == header.names) continue;
    // If a cell could go on in the next line, a stray quote would swallow the boxes there.
    if (std::ranges::count(lines[line], '"') % 2 == 1) {
      return Invalid(place, " has a quote that is not closed. A cell cannot span lines");
    }
    if (cells.size() > header.names.size()) {
      return Invalid(place, " has more cells than the header. Quote any that holds the separator");
    }
    Row& row = rows.emplace_back(place);
    for (int column = 0; column < kColumns; ++column) {
      const size_t position = header.positions[column].value_or(cells.size());
      if (position < cells.size()) row.cells[column] = cells[position];
    }
  }
  return rows;
}

// Whether the number's point or comma could also set off thousands, as in 1,234.
bool CouldBeThousands(std::string_view number) {
  if (number.starts_with('-')) number.remove_prefix(1);
  const size_t mark = number.find_first_of(".,");
  return mark >= 1 && mark <= 3 && number.size() == mark + 4 && number[0] != '0' &&
         std::ranges::count_if(number, absl::ascii_isdigit) + 1 == std::ssize(number);
}

// The marks, of point and comma, that the file is seen to use for decimals.
std::set<char> DecimalMarks(const std::vector<Row>& rows, char separator) {
  std::set<char> marks;
  if (separator == ',') marks.insert('.');
  for (const Row& row : rows) {
    for (int column = kX; column < kClass; ++column) {
      const std::string& cell = row.cells[column];
      const size_t mark = cell.find_first_of(".,");
      if (mark != std::string::npos && !CouldBeThousands(cell)) marks.insert(cell[mark]);
    }
  }
  return marks;
}

absl::StatusOr<Entry> ReadEntry(const Row& row, const Header& header,
                                const std::set<char>& decimal_marks) {
  if (row.cells[kFile].empty()) return Invalid(row.place, " names no file");
  Entry entry = {.image_name = row.cells[kFile]};
  // A row with no box at all lists an image in which nothing was found.
  if (std::ranges::all_of(std::span(row.cells).subspan(kX, 4), &std::string::empty)) return entry;

  std::array<std::optional<double>, kColumns> numbers;
  for (int column = kX; column < kClass; ++column) {
    const std::string& cell = row.cells[column];
    if (cell.empty() && column >= kScore) continue;
    const auto mistake = [&](std::string_view why) {
      return Invalid(row.place, " has '", cell, "' for ", header.names[*header.positions[column]],
                     ", which ", why);
    };
    numbers[column] = ParseEitherMark(cell);
    if (!numbers[column]) return mistake("is not a number");
    if (CouldBeThousands(cell) && decimal_marks != std::set{cell[cell.size() - 4]}) {
      return mistake("could be decimals or thousands. Use commas between cells, and plain numbers");
    }
  }
  if (numbers[kRotation].value_or(0) != 0) {
    return Invalid(row.place, " has a turned box. Give it as a polygon, in COCO or YOLO");
  }
  if (const std::string unit = Folded(row.cells[kUnit]);
      !unit.empty() && unit != "px" && unit != "pixel" && unit != "pixels") {
    return Invalid(row.place, " has the unit '", row.cells[kUnit], "', but must be in pixels");
  }
  if (header.has_corners) {
    *numbers[kWidth] -= *numbers[kX];
    *numbers[kHeight] -= *numbers[kY];
  }
  entry.stated_size = StatedSize(numbers[kImageWidth], numbers[kImageHeight]);
  entry.detections.push_back({row.place,
                              row.cells[kClass],
                              numbers[kScore],
                              {*numbers[kX], *numbers[kY], *numbers[kWidth], *numbers[kHeight]}});
  return entry;
}

}  // namespace

absl::StatusOr<BoxFile> ReadCsv(const std::filesystem::path& path) {
  ASSIGN_OR_RETURN(const std::string text, ReadText(path));
  const std::vector<std::string_view> lines = absl::StrSplit(text, '\n');
  absl::StatusOr<Header> found = FindHeader(path.string(), lines);
  if (!found.ok()) RETURN_IF_ERROR(RefuseOtherFormats(path, text));
  ASSIGN_OR_RETURN(const Header header, std::move(found));
  // These columns show that x and y are not a corner in pixels.
  if (header.Has("original_width") ||
      (!header.has_corners && header.Has("detection_id") && header.Has("class_id"))) {
    RETURN_IF_ERROR(RefuseOtherFormats(path, absl::StrJoin(header.names, ",")));
  }
  ASSIGN_OR_RETURN(const std::vector<Row> rows, ReadRows(path.string(), lines, header));
  const std::set<char> decimal_marks = DecimalMarks(rows, header.separator);
  BoxFile file;
  for (const Row& row : rows) {
    ASSIGN_OR_RETURN(file.entries.emplace_back(), ReadEntry(row, header, decimal_marks));
  }
  return file;
}

}  // namespace gridfill::boxes
