// An owned array that is left uninitialised and, when large, sits on huge pages.
#pragma once

#ifdef __linux__
#include <sys/mman.h>
#endif

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <span>

namespace sbmcert {

template <class T>
class Buffer {
 public:
  Buffer() = default;

  explicit Buffer(size_t size) : size_(size) {
    // Gathers from a table of millions of rows are bound by TLB misses on 4 KiB pages.
    constexpr size_t kHugePage = size_t{2} << 20, kCacheLine = 64;
    const size_t bytes = size * sizeof(T);
    const size_t alignment = bytes >= kHugePage ? kHugePage : kCacheLine;
    const size_t padded = (bytes / alignment + 1) * alignment;
    const Free release{std::align_val_t{alignment}};
    data_ = {static_cast<T*>(::operator new(padded, release.alignment, std::nothrow)), release};
    if (!data_) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
    if (alignment == kHugePage) madvise(data_.get(), padded, MADV_HUGEPAGE);
#endif
  }

  Buffer(size_t size, const T& value) : Buffer(size) { std::fill_n(data(), size, value); }

  T* data() { return data_.get(); }
  const T* data() const { return data_.get(); }
  T& operator[](size_t i) { return data()[i]; }
  const T& operator[](size_t i) const { return data()[i]; }
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  std::span<const T> view() const { return {data(), size_}; }
  void truncate(size_t size) { size_ = std::min(size, size_); }

 private:
  struct Free {
    std::align_val_t alignment;
    void operator()(T* pointer) const { ::operator delete(pointer, alignment); }
  };
  std::unique_ptr<T, Free> data_;
  size_t size_ = 0;
};

}  // namespace sbmcert
