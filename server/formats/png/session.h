// libpng, with an owner for its structs and statuses for its errors.
#pragma once

#include <png.h>

#include <csetjmp>
#include <cstdio>

#include "server/base/status.h"
#include "server/codec/formats.h"
#include "server/codec/handle.h"

namespace gridfill::codec {

inline constexpr int kPngRowsPerPoll = 16;

// Owns libpng's two structs, and turns its errors into statuses.
class PngSession {
 public:
  enum Direction { kRead, kWrite };

  explicit PngSession(Direction direction) : direction_(direction) {
    const auto create = direction == kRead ? png_create_read_struct : png_create_write_struct;
    png_ = Allocated(create(PNG_LIBPNG_VER_STRING, this, Fail, [](png_structp, const char*) {}));
    info_ = png_create_info_struct(png_);
  }
  PngSession(const PngSession&) = delete;
  PngSession& operator=(const PngSession&) = delete;
  ~PngSession() {
    if (direction_ == kRead) {
      png_destroy_read_struct(&png_, &info_, nullptr);
    } else {
      png_destroy_write_struct(&png_, &info_);
    }
  }

  // An error leaves `calls` by longjmp, so it must hold nothing that has a destructor.
  template <typename Calls>
  absl::Status Run(const Calls& calls) {
    if (setjmp(png_jmpbuf(png_)) != 0) return Failure();
    calls(png_, Allocated(info_));
    return absl::OkStatus();
  }

 private:
  static void Fail(png_structp png, const char* message) {
    auto* session = static_cast<PngSession*>(png_get_error_ptr(png));
    std::snprintf(session->message_, sizeof(session->message_), "%s", message);
    png_longjmp(png, 1);
  }

  absl::Status Failure() const {
    if (direction_ == kRead) return Damaged(FileFormat::kPng, message_);
    return absl::InternalError(absl::StrCat("could not encode a PNG: ", message_));
  }

  const Direction direction_;
  png_structp png_ = nullptr;
  png_infop info_ = nullptr;
  char message_[256] = {};
};

}  // namespace gridfill::codec
