#include "server/rpc/tokens.h"

#include <openssl/crypto.h>
#include <openssl/sha.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "absl/log/log.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "server/base/status.h"

namespace gridfill {
namespace {

using Token = Tokens::Token;

// Together these catch most lines that have the token first, which would make it a public label.
constexpr size_t kMostNameBytes = 30;
constexpr size_t kLeastNamedTokenBytes = 16;

std::array<unsigned char, 32> Digest(std::string_view text) {
  std::array<unsigned char, 32> digest;
  SHA256(reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest.data());
  return digest;
}

// An error never quotes the line.
absl::StatusOr<Token> ParseLine(std::string_view line) {
  const std::vector<std::string_view> words =
      absl::StrSplit(line, absl::ByAnyChar(" \t"), absl::SkipEmpty());
  if (words.size() > 2 || !std::ranges::all_of(words.back(), absl::ascii_isgraph))
    return Invalid("must be TOKEN or NAME TOKEN, in printable ASCII");
  if (words.size() == 1) return Token{"", Digest(words[0])};
  const std::string_view name = absl::StripSuffix(words[0], ":");
  const auto is_plain = [](char c) {
    return absl::ascii_isalnum(c) || absl::StrContains("._-", c);
  };
  if (name.size() > kMostNameBytes || !std::ranges::all_of(name, is_plain) ||
      words[1].size() < kLeastNamedTokenBytes) {
    return Invalid("must be a name of up to ", kMostNameBytes,
                   " letters, digits and ._-, and then ", "a token of at least ",
                   kLeastNamedTokenBytes, " characters");
  }
  return Token{std::string(name), Digest(words[1])};
}

absl::StatusOr<std::vector<Token>> Parse(std::string_view text) {
  text = absl::StripPrefix(text, "\xEF\xBB\xBF");
  // A lone token may itself start with '#'.
  const bool one_word = std::ranges::all_of(absl::StripAsciiWhitespace(text), absl::ascii_isgraph);
  std::vector<Token> tokens;
  for (int number = 0; std::string_view line : absl::StrSplit(text, '\n')) {
    ++number;
    line = absl::StripAsciiWhitespace(line);
    if (line.empty() || (line.starts_with('#') && !one_word)) continue;
    const absl::StatusOr<Token> token = ParseLine(line);
    if (!token.ok()) return Invalid("has a bad line ", number, ": it ", token.status().message());
    if (std::ranges::count(tokens, token->digest, &Token::digest) > 0)
      return Invalid("has a bad line ", number, ": it repeats a token");
    tokens.push_back(*token);
  }
  if (tokens.empty()) return Invalid("is missing, unreadable or empty");
  return tokens;
}

}  // namespace

absl::Status Tokens::Load() {
  if (path_.empty()) return absl::OkStatus();
  std::ostringstream text;
  text << std::ifstream(path_).rdbuf();
  absl::StatusOr<std::vector<Token>> tokens = Parse(text.view());
  if (!tokens.ok()) return Invalid("the token file ", path_, " ", tokens.status().message());
  absl::MutexLock lock(mutex_);
  current_ = *std::move(tokens);
  return absl::OkStatus();
}

// A pipe can be read only once, so its tokens are kept.
absl::Status Tokens::Reload() {
  std::error_code error;
  return std::filesystem::is_other(path_, error) ? absl::OkStatus() : Load();
}

void Tokens::Review(Clock::time_point now) {
  if (path_.empty() || now < reviewed_at_ + std::chrono::seconds(1)) return;
  reviewed_at_ = now;
  const absl::Status status = Reload();
  LOG_IF(ERROR, !status.ok() && status != logged_)
      << "Keeping the old tokens: " << status.message();
  logged_ = status;
  absl::MutexLock lock(mutex_);
  recent_ = {current_, std::move(recent_[0])};
}

std::optional<std::string> Tokens::Find(std::string_view token) const {
  const auto digest = Digest(token);
  absl::ReaderMutexLock lock(mutex_);
  for (const std::vector<Token>* list : {&current_, &recent_[0], &recent_[1]}) {
    for (const Token& known : *list) {
      if (CRYPTO_memcmp(digest.data(), known.digest.data(), digest.size()) == 0) return known.name;
    }
  }
  return std::nullopt;
}

absl::StatusOr<std::string> Tokens::Check(std::string_view authorization_header) {
  if (path_.empty()) return "";
  constexpr std::string_view kScheme = "Bearer ";
  if (!absl::StartsWithIgnoreCase(authorization_header, kScheme)) {
    return absl::UnauthenticatedError("this server needs the header 'authorization: Bearer TOKEN'");
  }
  const std::string_view token = authorization_header.substr(kScheme.size());
  std::optional<std::string> name = Find(token);
  if (!name && Reload().ok()) name = Find(token);  // it may have been added just now
  if (!name) return absl::UnauthenticatedError("the bearer token is wrong");
  return *std::move(name);
}

}  // namespace gridfill
