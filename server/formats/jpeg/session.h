// libjpeg-turbo, with owners for its structs and statuses for its errors.
#pragma once

#include <csetjmp>
#include <cstdio>
#include <new>
#include <string_view>
#include <utility>

// Needs <cstdio> first.
#include <jpeglib.h>

// Numbers its codes by the settings that <jpeglib.h> brings in.
#include <jerror.h>

#include "server/base/bytes.h"
#include "server/base/status.h"
#include "server/codec/cord_sink.h"
#include "server/codec/formats.h"

namespace gridfill::codec {

// Owns a jpeg_compress_struct or a jpeg_decompress_struct, and turns its errors into statuses.
template <typename Struct>
class JpegSession {
 public:
  explicit JpegSession(ShouldStop should_stop) : should_stop_(should_stop) {
    codec_.err = jpeg_std_error(&errors_);
    codec_.client_data = this;
    errors_.error_exit = Leave;
    errors_.emit_message = Warn;
    progress_.progress_monitor = Poll;
  }
  JpegSession(const JpegSession&) = delete;
  JpegSession& operator=(const JpegSession&) = delete;
  ~JpegSession() { jpeg_destroy(common()); }

  Struct* get() { return &codec_; }
  Struct* operator->() { return &codec_; }

  // Has the library ask `should_stop`. Creating the codec clears this, so call it afterwards.
  void WatchProgress() { codec_.progress = &progress_; }

  // The bytes that libjpeg has passed over on its way from the last scan to the end marker.
  int junk_before_end_bytes() const { return junk_before_end_bytes_; }

  // An error leaves `calls` by longjmp, so it must hold nothing that has a destructor.
  template <typename Calls>
  absl::Status Run(const Calls& calls) {
    if (setjmp(exit_) != 0) return Failure();
    calls();
    return absl::OkStatus();
  }

 private:
  j_common_ptr common() { return reinterpret_cast<j_common_ptr>(&codec_); }

  static void Leave(j_common_ptr codec) {
    std::longjmp(static_cast<JpegSession*>(codec->client_data)->exit_, 1);
  }

  // libjpeg makes up the pixels that it lacks, and only warns. Its other warnings are harmless.
  // At the end of the file it pretends to see an end marker, so a short scan hits that.
  static void Warn(j_common_ptr codec, int level) {
    if (level >= 0) return;
    const int code = codec->err->msg_code;
    if (const int* numbers = codec->err->msg_parm.i;
        code == JWRN_EXTRANEOUS_DATA && numbers[1] == JPEG_EOI) {
      static_cast<JpegSession*>(codec->client_data)->junk_before_end_bytes_ = numbers[0];
    }
    if (code == JWRN_HIT_MARKER || code == JWRN_MUST_RESYNC || code == JWRN_HUFF_BAD_CODE ||
        code == JWRN_ARITH_BAD_CODE) {
      Leave(codec);
    }
  }

  static void Poll(j_common_ptr codec) {
    auto* session = static_cast<JpegSession*>(codec->client_data);
    if (session->polls_++ % 16 != 0) return;
    session->stopped_ = session->should_stop_();
    if (session->stopped_) Leave(codec);
  }

  absl::Status Failure() {
    if (stopped_) return Stopped();
    const int code = errors_.msg_code;
    if (code == JERR_OUT_OF_MEMORY) throw std::bad_alloc();
    if (code == JWRN_HIT_MARKER ||
        (code == JWRN_MUST_RESYNC && errors_.msg_parm.i[0] == JPEG_EOI)) {
      return CutShort(FileFormat::kJpeg);
    }
    char message[JMSG_LENGTH_MAX];
    errors_.format_message(common(), message);
    // Only coefficients that were carried over from a file can be too large to code.
    if (codec_.is_decompressor || code == JERR_BAD_DCT_COEF)
      return Damaged(FileFormat::kJpeg, message);
    return absl::InternalError(absl::StrCat("could not encode a JPEG: ", message));
  }

  Struct codec_ = {};
  jpeg_error_mgr errors_ = {};
  jpeg_progress_mgr progress_ = {};
  std::jmp_buf exit_ = {};
  ShouldStop should_stop_;
  int64_t polls_ = 0;
  bool stopped_ = false;
  int junk_before_end_bytes_ = 0;
};

// Where libjpeg writes its output.
class JpegDestination : public jpeg_destination_mgr {
 public:
  JpegDestination() : jpeg_destination_mgr() {
    init_destination = [](j_compress_ptr codec) { Of(codec).Flush(0); };
    empty_output_buffer = [](j_compress_ptr codec) -> boolean {
      Of(codec).Flush(kBufferBytes);
      return TRUE;
    };
    term_destination = [](j_compress_ptr codec) {
      Of(codec).Flush(kBufferBytes - codec->dest->free_in_buffer);
    };
  }

  absl::Cord Finish() && { return std::move(sink_).Finish(); }

 private:
  static constexpr size_t kBufferBytes = 64 << 10;

  static JpegDestination& Of(j_compress_ptr codec) {
    return *static_cast<JpegDestination*>(codec->dest);
  }

  void Flush(size_t size_bytes) {
    sink_.Append(buffer_.data(), size_bytes);
    next_output_byte = buffer_.data();
    free_in_buffer = kBufferBytes;
  }

  HostBuffer buffer_{kBufferBytes};
  CordSink sink_;
};

using JpegWriter = JpegSession<jpeg_compress_struct>;

}  // namespace gridfill::codec
