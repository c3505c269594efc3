#include "server/formats/tiff/file.h"

#include <cstdio>
#include <optional>

#include "absl/strings/match.h"
#include "server/base/bytes.h"
#include "server/base/status.h"
#include "server/codec/byte_order.h"
#include "server/codec/formats.h"

namespace gridfill::codec {
namespace {

constexpr FileFormat kFormat = FileFormat::kTiff;
constexpr int64_t kTagMemoryBytes = 64 * kMiB;
constexpr tdir_t kMaxDirectories = 32;  // A pyramid of the largest picture has 17.

}  // namespace

absl::Status TiffFile::OpenToProbe(int64_t max_pixels) {
  // Unmapped ("m"), so that Read sees every attempt to go past the end. The tables of strips are
  // read on demand ("D"), which is after the size has been checked.
  RETURN_IF_ERROR(Open("rmD", kTagMemoryBytes));
  return SelectPicture(max_pixels);
}

absl::Status TiffFile::OpenToDecode(int64_t scratch_bytes) {
  RETURN_IF_ERROR(Open("rD", kTagMemoryBytes + scratch_bytes));
  return SelectPicture(int64_t{kMaxImageSide} * kMaxImageSide);
}

absl::Status TiffFile::Open(const char* mode, int64_t memory_bytes) {
  const Handle<TIFFOpenOptions, TIFFOpenOptionsFree> options(Allocated(TIFFOpenOptionsAlloc()));
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), OnError, this);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), OnWarning, this);
  TIFFOpenOptionsSetMaxCumulatedMemAlloc(options.get(), memory_bytes);
  const auto write = [](thandle_t, void*, tmsize_t) -> tmsize_t { return -1; };
  const auto close = [](thandle_t) { return 0; };
  const auto size = [](thandle_t self) -> toff_t {
    return static_cast<TiffFile*>(self)->bytes_.size();
  };
  const auto map = [](thandle_t self, void** start, toff_t* size_bytes) {
    const std::string_view bytes = static_cast<TiffFile*>(self)->bytes_;
    *start = const_cast<char*>(bytes.data());  // libtiff only reads through it.
    *size_bytes = bytes.size();
    return 1;
  };
  const auto unmap = [](thandle_t, void*, toff_t) {};
  tiff_.reset(TIFFClientOpenExt("image", mode, this, Read, write, Seek, close, size, map, unmap,
                                options.get()));
  return Check(tiff_ != nullptr);
}

absl::Status TiffFile::SelectPicture(int64_t max_pixels) {
  std::optional<tdir_t> page;
  bool raw_photo = Slice(bytes_, 8, 2) == "CR";  // Canon's.
  tdir_t index = 0;
  for (;; ++index) {
    RETURN_IF_ERROR(CheckSize(kFormat, Field<uint32_t>(TIFFTAG_IMAGEWIDTH),
                              Field<uint32_t>(TIFFTAG_IMAGELENGTH), max_pixels));
    uint16_t children = 0;
    const toff_t* child_offsets = nullptr;
    if ((Field<uint32_t>(TIFFTAG_SUBFILETYPE) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) == 0) {
      several_pages_ = page.has_value();
      if (several_pages_) break;
      page = index;
    } else if (!page && TIFFGetField(get(), TIFFTAG_SUBIFD, &children, &child_offsets)) {
      raw_photo = true;  // DNG and its kin: a preview, with the sensor's data beneath it.
    }
    if (raw_photo) return Invalid("a camera's raw file is not a supported kind of TIFF");
    if (TIFFLastDirectory(get())) break;
    if (index + 1 == kMaxDirectories) {
      return Invalid("the TIFF has more directories than the limit of ", kMaxDirectories);
    }
    RETURN_IF_ERROR(Check(TIFFReadDirectory(get())));
  }
  if (index == 0) return Check(true);
  return Check(TIFFSetDirectory(get(), page.value_or(0)));
}

std::string_view TiffFile::profile() const {
  uint32_t size_bytes = 0;
  const void* data = nullptr;
  return TIFFGetField(get(), TIFFTAG_ICCPROFILE, &size_bytes, &data) ? View(data, size_bytes) : "";
}

absl::Status TiffFile::Check(bool succeeded) const {
  if (ran_out_) return CutShort(kFormat);
  return succeeded ? absl::OkStatus() : Damaged(kFormat, message_);
}

tmsize_t TiffFile::Read(thandle_t self, void* out, tmsize_t size_bytes) {
  auto& file = *static_cast<TiffFile*>(self);
  const std::string_view part = Slice(file.bytes_, file.offset_, size_bytes);
  if (std::ssize(part) < size_bytes) file.ran_out_ = true;
  file.offset_ += part.copy(static_cast<char*>(out), part.size());
  return std::ssize(part);
}

toff_t TiffFile::Seek(thandle_t self, toff_t offset, int whence) {
  auto& file = *static_cast<TiffFile*>(self);
  if (whence == SEEK_CUR) offset += file.offset_;
  if (whence == SEEK_END) offset += file.bytes_.size();
  return file.offset_ = offset;
}

// Returning 1 keeps a message from libtiff's own handler, which prints it.
int TiffFile::OnError(TIFF*, void* self, const char*, const char* format, va_list values) {
  auto& file = *static_cast<TiffFile*>(self);
  std::vsnprintf(file.message_, sizeof(file.message_), format, values);
  return 1;
}

// When the JPEG and fax decoders run out of data, a warning's text is the only sign.
int TiffFile::OnWarning(TIFF*, void* self, const char*, const char* format, va_list values) {
  auto& file = *static_cast<TiffFile*>(self);
  char text[sizeof(message_)];
  std::vsnprintf(text, sizeof(text), format, values);
  if (absl::StrContainsIgnoreCase(text, "premature end") ||
      absl::StrContains(text, "Premature EOF")) {
    file.ran_out_ = true;
  }
  return 1;
}

}  // namespace gridfill::codec
