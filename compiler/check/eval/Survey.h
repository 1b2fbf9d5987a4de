// What the checker finds out about a script's names, for an editor to show.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "compiler/check/types/Value.h"
#include "compiler/syntax/Source.h"

namespace pipec::checker {

class Survey {
 public:
  /// Only this source is surveyed, not its imports.
  explicit Survey(const Source& script) : script_(&script) {}

  /// The value of a name, where it is bound or used. At a field's name, the value that has the field.
  void note(Range name, const Value& value);
  /// Of the name that starts there. In a generic function they differ from call to call, and only a few are kept.
  std::span<const Type> typesAt(uint32_t offset) const;
  bool covers(const Source& source) const { return &source == script_; }

 private:
  const Source* script_;
  std::map<uint32_t, std::vector<Type>> types_;
};

}  // namespace pipec::checker
