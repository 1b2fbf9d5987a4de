// The different texts of a column, each with a code.
#pragma once

#include <mutex>
#include <string>
#include <unordered_map>

#include "tools/data/values/ArrayBuilder.h"
#include "tools/data/values/TypedValue.h"

namespace pipec::data {

class Codebook {
 public:
  /// The type of the column's items must outlive it.
  explicit Codebook(const rt::Type& text) : text(text) {}

  /// Any thread may ask. Codes count from 0, in the order in which texts come.
  uint32_t codeOf(std::string_view some) {
    const std::scoped_lock lock(mutex_);
    const auto [entry, isNew] = codes_.try_emplace(std::string(some), codes_.size());
    if (isNew) texts_.addText(layout_.parts[0], some);
    return entry->second;
  }

  /// As a `[str]`.
  rt::HostValue take() && { return std::move(texts_).take(std::ssize(codes_)); }

  const rt::Type& text;

 private:
  rt::Type type_ = arrayType(textType());
  Layout layout_{type_};
  ArrayBuilder texts_{layout_};
  std::unordered_map<std::string, uint32_t> codes_;
  std::mutex mutex_;
};

}  // namespace pipec::data
