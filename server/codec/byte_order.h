// Reads and writes the fields of headers. They may be untrusted, so no offset can reach outside the
// bytes given.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

namespace gridfill::codec {

inline const uint8_t* Unsigned(std::string_view bytes) {
  return reinterpret_cast<const uint8_t*>(bytes.data());
}

inline std::string_view View(const void* data, size_t size_bytes) {
  return {static_cast<const char*>(data), size_bytes};
}

// Like substr, but empty when `offset` is past the end.
inline std::string_view Slice(std::string_view bytes, size_t offset,
                              size_t size_bytes = std::string_view::npos) {
  return offset <= bytes.size() ? bytes.substr(offset, size_bytes) : std::string_view();
}

// Bytes past the end read as 0, here and below.
inline uint32_t Byte(std::string_view bytes, size_t offset) {
  return offset < bytes.size() ? Unsigned(bytes)[offset] : 0;
}

inline uint32_t Big16(std::string_view bytes, size_t offset) {
  return Byte(bytes, offset) << 8 | Byte(bytes, offset + 1);
}

inline uint32_t Big32(std::string_view bytes, size_t offset) {
  return Big16(bytes, offset) << 16 | Big16(bytes, offset + 2);
}

inline uint32_t Little16(std::string_view bytes, size_t offset) {
  return Byte(bytes, offset) | Byte(bytes, offset + 1) << 8;
}

inline uint32_t Little32(std::string_view bytes, size_t offset) {
  return Little16(bytes, offset) | Little16(bytes, offset + 2) << 16;
}

// The low `size_bytes` bytes of each value, high byte first.
inline std::string Big(int size_bytes, std::initializer_list<int64_t> values) {
  std::string bytes;
  for (const int64_t value : values) {
    for (int i = size_bytes; i-- > 0;) bytes += static_cast<char>(value >> 8 * i);
  }
  return bytes;
}

// The same, low byte first.
inline std::string Little(int size_bytes, std::initializer_list<int64_t> values) {
  std::string bytes;
  for (const int64_t value : values) {
    for (int i = 0; i < size_bytes; ++i) bytes += static_cast<char>(value >> 8 * i);
  }
  return bytes;
}

}  // namespace gridfill::codec
