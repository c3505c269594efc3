// Ownership of a C library's objects.
#pragma once

#include <memory>
#include <new>

namespace gridfill::codec {

template <auto Release>
struct Releaser {
  template <typename T>
  void operator()(T* object) const {
    Release(object);
  }
};

template <typename T, auto Release>
using Handle = std::unique_ptr<T, Releaser<Release>>;

// For a constructor that fails only for lack of memory.
template <typename T>
T* Allocated(T* object) {
  if (object == nullptr) throw std::bad_alloc();
  return object;
}

}  // namespace gridfill::codec
