#include "client/cli/gateway/urls/signature.h"

#include <openssl/crypto.h>
#include <openssl/hmac.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "client/cli/files.h"

namespace gridfill {
namespace {

constexpr std::string_view kParameter = "signature=";

std::string Hmac(std::string_view key, std::string_view text) {
  std::string digest(32, '\0');
  HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()),
       reinterpret_cast<const unsigned char*>(text.data()), text.size(),
       reinterpret_cast<unsigned char*>(digest.data()), nullptr);
  return digest;
}

// What is encoded already stays as it is.
std::string Encoded(std::string_view target) {
  std::string encoded;
  for (size_t i = 0; i < target.size(); ++i) {
    const unsigned char byte = target[i];
    const bool escapes = byte == '%' && i + 2 < target.size() &&
                         std::ranges::all_of(target.substr(i + 1, 2), absl::ascii_isxdigit);
    const bool stays =
        escapes || absl::ascii_isalnum(byte) || absl::StrContains("-._~/?&=,+:@!$()*;", target[i]);
    stays ? encoded.push_back(target[i]) : void(absl::StrAppendFormat(&encoded, "%%%02X", byte));
  }
  return encoded;
}

}  // namespace

absl::StatusOr<std::string> ReadKey(const std::string& path) {
  const absl::StatusOr<std::string> file = ReadFile(path, 1 << 16);
  if (!file.ok()) return file.status();
  std::string_view key = absl::StripPrefix(*file, "\xEF\xBB\xBF");
  key = key.substr(0, key.find_last_not_of("\r\n") + 1);
  if (key.empty() || key != absl::StripAsciiWhitespace(key) ||
      std::ranges::any_of(key, absl::ascii_iscntrl)) {
    return absl::InvalidArgumentError(
        absl::StrCat(path,
                     " must hold one line of UTF-8 text, with no space around it. Make one with: "
                     "openssl rand -hex 32"));
  }
  return std::string(key);
}

absl::StatusOr<std::string> Sign(std::string_view url, std::string_view key) {
  const bool has_host = url.starts_with("http://") || url.starts_with("https://");
  const size_t start = has_host ? std::min(url.find('/', url.find("//") + 2), url.size()) : 0;
  std::string target = Encoded(SignedTarget(url.substr(start)).text);
  if (!target.starts_with(kImagesPrefix))
    return absl::InvalidArgumentError(
        absl::StrCat("the path must start with ", kImagesPrefix, ": ", url));
  if (!absl::StrContains(target, '?')) target += '?';
  return absl::StrCat(url.substr(0, start), target, "&", kParameter,
                      absl::BytesToHexString(Hmac(key, target)));
}

SignedTarget::SignedTarget(std::string_view target) : text(target) {
  const size_t query = target.find('?'), last = target.rfind('&');
  if (query == std::string_view::npos) return;
  const size_t start = last != std::string_view::npos && last > query ? last : query;
  if (!target.substr(start + 1).starts_with(kParameter)) return;
  text = target.substr(0, start);
  signature = target.substr(start + 1 + kParameter.size());
}

bool SignedTarget::IsSignedBy(std::string_view key) const {
  const std::string right = Hmac(key, text);
  std::string given;
  return absl::HexStringToBytes(signature, &given) && given.size() == right.size() &&
         CRYPTO_memcmp(given.data(), right.data(), right.size()) == 0;
}

}  // namespace gridfill
