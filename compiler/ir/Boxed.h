// Every statement is as large as the largest node, so the bulk of a rare node lives on the heap.
#pragma once

#include <memory>
#include <utility>

namespace pipec::ir {

/// Holds a `T` or nothing, and copies as `std::optional` does.
template <class T>
class Boxed {
 public:
  Boxed() = default;
  explicit Boxed(T value) : held_(std::make_unique<T>(std::move(value))) {}
  Boxed(const Boxed& other) : held_(other ? std::make_unique<T>(*other) : nullptr) {}
  Boxed(Boxed&&) = default;
  Boxed& operator=(const Boxed& other) { return *this = Boxed(other); }
  Boxed& operator=(Boxed&&) = default;
  ~Boxed() = default;

  explicit operator bool() const { return held_ != nullptr; }
  T& operator*() const { return *held_; }
  T* operator->() const { return held_.get(); }

 private:
  std::unique_ptr<T> held_;
};

}  // namespace pipec::ir
