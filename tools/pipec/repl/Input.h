// Standard input, with a view of what has arrived and is not read yet.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace pipec::cli {

class Input {
 public:
  /// Waits for a byte. Gives nothing at the end of the input, or when an interrupt is pending.
  std::optional<char> take();

  std::string_view ahead() const { return std::string_view(buffer_).substr(taken_); }
  /// Adds to `ahead` only what comes sooner than anyone could type it, and says whether anything did.
  bool readPasted();
  void discardAhead() { taken_ = buffer_.size(); }

 private:
  bool read();

  std::string buffer_;
  size_t taken_ = 0;
};

}  // namespace pipec::cli
