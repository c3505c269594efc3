#include "client/cli/npy.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace gridfill {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";

template <typename... Parts>
absl::Status Refusal(const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(parts...));
}

struct Header {
  char kind = 0;  // f, i or u
  size_t item_bytes = 0;
  bool big_endian = false;
  bool fortran_order = false;
  uint32_t rows = 0;
  uint32_t cols = 0;
};

// The text of the header's dictionary from the value of `key` on; empty if it has none.
std::string_view ValueOf(std::string_view dictionary, std::string_view key) {
  const size_t colon = dictionary.find(':', dictionary.find(key));
  if (colon == std::string_view::npos) return {};
  return absl::StripLeadingAsciiWhitespace(dictionary.substr(colon + 1));
}

const char* KindName(char kind) {
  switch (kind) {
    case 'b':
      return "bool";
    case 'c':
      return "complex";
    case 'f':
      return "long double";
    case 'm':
      return "timedelta";
    case 'M':
      return "datetime";
    case 'O':
      return "object";
    case 'S':
    case 'U':
      return "string";
    case 'V':
      return "void (as bfloat16 is saved)";
    default:
      return "unknown";
  }
}

absl::Status ParseType(std::string_view value, Header& header) {
  if (value.starts_with('[')) return Refusal("its type is a structured one, not numbers");
  if (value.size() < 4) return Refusal("its header gives no type");
  const std::string_view type = value.substr(1, std::min<size_t>(value.find(value[0], 1) - 1, 16));
  if (type.size() >= 2) header = {.kind = type[1], .big_endian = type[0] == '>'};
  if (type.size() == 3) header.item_bytes = type[2] - '0';
  const size_t bytes = header.item_bytes;
  const bool integer = header.kind == 'i' || header.kind == 'u';
  if ((integer && bytes == 1) ||
      ((integer || header.kind == 'f') && (bytes == 2 || bytes == 4 || bytes == 8))) {
    return absl::OkStatus();
  }
  return Refusal("its type is ", KindName(header.kind), " ('", absl::CHexEscape(type),
                 "'); only floats and integers of up to 64 bits can be multiplied");
}

absl::Status ParseShape(std::string_view value, Header& header) {
  if (!absl::ConsumePrefix(&value, "(")) return Refusal("its header gives no shape");
  std::vector<uint32_t> sides;
  for (const std::string_view side :
       absl::StrSplit(value.substr(0, value.find(')')), ',', absl::SkipWhitespace())) {
    // Python 2 wrote an L after each number.
    if (!absl::SimpleAtoi(absl::StripSuffix(side, "L"), &sides.emplace_back())) {
      return Refusal("its shape is malformed or too large");
    }
  }
  if (sides.size() != 2) {
    return Refusal("it has ", sides.size(), " dimensions, but a matrix has 2",
                   sides.size() == 1 ? "; reshape a vector to (1, n) or (n, 1)" : "");
  }
  header.rows = sides[0];
  header.cols = sides[1];
  return header.rows == 0 || header.cols == 0 ? Refusal("it is empty") : absl::OkStatus();
}

// Leaves the data in `file`.
absl::StatusOr<Header> ParseHeader(std::string_view& file) {
  if (file.starts_with("PK"))
    return Refusal("it is an .npz archive; save each matrix with numpy.save");
  if (!absl::ConsumePrefix(&file, kMagic)) return Refusal("it is not an .npy file");
  if (file.size() < 6) return Refusal("its header is cut short");
  if (file[0] < 1 || file[0] > 3) return Refusal("its .npy version is unknown");
  const size_t length_bytes = file[0] == 1 ? 2 : 4;
  uint32_t length = 0;
  std::memcpy(&length, file.data() + 2, length_bytes);
  file.remove_prefix(2 + length_bytes);
  if (length > file.size()) return Refusal("its header is cut short");
  const std::string_view dictionary = file.substr(0, length);
  file.remove_prefix(length);

  Header header;
  absl::Status status = ParseType(ValueOf(dictionary, "descr"), header);
  status.Update(ParseShape(ValueOf(dictionary, "shape"), header));
  if (!status.ok()) return status;
  const std::string_view order = ValueOf(dictionary, "fortran_order");
  header.fortran_order = order.starts_with("True");
  if (!header.fortran_order && !order.starts_with("False"))
    return Refusal("its header gives no order");
  return header;
}

// `bits` holds one little-endian item that is not F16 or F32.
double ValueOfItem(uint64_t bits, const Header& header) {
  if (header.kind == 'u') return static_cast<double>(bits);
  if (header.kind == 'f') return std::bit_cast<double>(bits);
  const size_t spare_bits = 64 - 8 * header.item_bytes;
  return static_cast<double>(static_cast<int64_t>(bits << spare_bits) >> spare_bits);
}

}  // namespace

absl::StatusOr<NpyMatrix> ParseNpy(std::string_view file) {
  const absl::StatusOr<Header> parsed = ParseHeader(file);
  if (!parsed.ok()) return parsed.status();
  const Header& header = *parsed;
  const uint64_t count = uint64_t{header.rows} * header.cols;
  if (count > file.size() / header.item_bytes) return Refusal("its data is cut short");

  const bool convert = header.kind != 'f' || header.item_bytes == 8;
  NpyMatrix matrix = {header.rows, header.cols, !convert && header.item_bytes == 2};
  if (convert) {
    const char* name = header.kind == 'f' ? "float" : header.kind == 'i' ? "int" : "uint";
    matrix.converted_from = absl::StrCat(name, 8 * header.item_bytes);
  }
  const size_t out_bytes = matrix.half ? 2 : 4;
  matrix.data.resize(count * out_bytes);
  for (uint64_t i = 0; i < count; ++i) {
    const uint64_t stored =
        header.fortran_order ? i % header.cols * header.rows + i / header.cols : i;
    uint64_t bits = 0;
    std::memcpy(&bits, file.data() + stored * header.item_bytes, header.item_bytes);
    if (header.big_endian) bits = __builtin_bswap64(bits) >> (64 - 8 * header.item_bytes);
    if (convert) {
      const double value = ValueOfItem(bits, header);
      const auto narrow = static_cast<float>(value);
      if (std::isinf(narrow) && !std::isinf(value))
        return Refusal("its value ", value, " is too large for float32");
      bits = std::bit_cast<uint32_t>(narrow);
    }
    std::memcpy(matrix.data.data() + i * out_bytes, &bits, out_bytes);
  }
  return matrix;
}

std::string NpyHeader(uint32_t rows, uint32_t cols) {
  constexpr char kDictionaryBytes = 118;  // puts the data at byte 128
  std::string dictionary =
      absl::StrCat("{'descr': '<f4', 'fortran_order': False, 'shape': (", rows, ", ", cols, "), }");
  dictionary.resize(kDictionaryBytes - 1, ' ');
  return absl::StrCat(kMagic, std::string{1, 0, kDictionaryBytes, 0}, dictionary, "\n");
}

}  // namespace gridfill
