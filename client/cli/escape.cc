#include "client/cli/escape.h"

#include <bit>
#include <cstdint>

#include "absl/strings/str_format.h"

namespace gridfill {
namespace {

struct Character {
  std::string_view bytes;
  int32_t code;  // -1 for a byte that is not UTF-8

  bool IsControl() const { return (code >= 0 && code < 0x20) || (code >= 0x7f && code < 0xa0); }
};

// Removes the first character from a text that is not empty.
Character TakeCharacter(std::string_view& text) {
  constexpr int32_t kLeastCode[] = {0, 0, 0x80, 0x800, 0x10000};  // by length
  const auto lead = static_cast<uint8_t>(text[0]);
  const size_t length = std::countl_one(lead);
  Character character = {text.substr(0, 1), length == 0 ? lead : -1};
  if (length >= 2 && length <= 4 && length <= text.size()) {
    int32_t code = lead & (0x7f >> length);
    bool good = true;
    for (const char c : text.substr(1, length - 1)) {
      good &= (c & 0xc0) == 0x80;
      code = code << 6 | (c & 0x3f);
    }
    const bool surrogate = code >= 0xd800 && code <= 0xdfff;
    if (good && code >= kLeastCode[length] && code <= 0x10ffff && !surrogate) {
      character = {text.substr(0, length), code};
    }
  }
  text.remove_prefix(character.bytes.size());
  return character;
}

}  // namespace

std::string Printable(std::string_view text) {
  std::string safe;
  while (!text.empty()) {
    const Character next = TakeCharacter(text);
    if (next.code >= 0 && !next.IsControl()) {
      safe += next.bytes;
      continue;
    }
    for (const char c : next.bytes)
      absl::StrAppendFormat(&safe, "\\x%02x", static_cast<uint8_t>(c));
  }
  return safe;
}

}  // namespace gridfill
