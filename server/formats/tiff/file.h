// A TIFF in memory, opened with libtiff at its first page.
#pragma once

#include <tiffio.h>

#include <cstdarg>
#include <cstdint>
#include <string_view>

#include "absl/status/status.h"
#include "server/codec/handle.h"

namespace gridfill::codec {

class TiffFile {
 public:
  explicit TiffFile(std::string_view bytes) : bytes_(bytes) {}
  TiffFile(const TiffFile&) = delete;
  TiffFile& operator=(const TiffFile&) = delete;

  // Refuses a picture past the limits. Thumbnails are passed over.
  absl::Status OpenToProbe(int64_t max_pixels);
  // For a file that has been probed. libtiff may take `scratch_bytes` beside an allowance for tags.
  absl::Status OpenToDecode(int64_t scratch_bytes);

  TIFF* get() const { return tiff_.get(); }

  // A tag of one value, or its default, or else 0. `T` must be the type that libtiff uses for it.
  template <typename T>
  T Field(uint32_t tag) const {
    T value = 0;
    TIFFGetFieldDefaulted(get(), tag, &value);
    return value;
  }

  std::string_view profile() const;
  bool several_pages() const { return several_pages_; }

  // The status of a libtiff call, which may report success after it has made up pixels.
  absl::Status Check(bool succeeded) const;

 private:
  static tmsize_t Read(thandle_t self, void* out, tmsize_t size_bytes);
  static toff_t Seek(thandle_t self, toff_t offset, int whence);
  static int OnError(TIFF*, void* self, const char* module, const char* format, va_list values);
  static int OnWarning(TIFF*, void* self, const char* module, const char* format, va_list values);

  absl::Status Open(const char* mode, int64_t memory_bytes);
  absl::Status SelectPicture(int64_t max_pixels);

  const std::string_view bytes_;
  uint64_t offset_ = 0;
  bool ran_out_ = false;
  bool several_pages_ = false;
  char message_[256] = "it is not valid";
  Handle<TIFF, TIFFClose> tiff_;  // Last, as closing it may call the handlers.
};

}  // namespace gridfill::codec
