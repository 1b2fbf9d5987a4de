// How each node is spelled. It is said once, as a walk over the node's fields that either writes them or reads them, so
// the printer and the parser cannot disagree.
#pragma once

#include <optional>
#include <string_view>

#include "compiler/ir/Node.h"

namespace pipec::ir {

class Notation {
 public:
  Notation() = default;
  Notation(const Notation&) = delete;
  Notation& operator=(const Notation&) = delete;
  virtual ~Notation() = default;

 protected:
  /// All that follows the node's name. The operation, if any, has been dealt with: that of a `Compute` is its name, and
  /// a `Combine` that has `usualOperator` gives it in place of its algebra, its initial state and its region.
  void spell(Node& node, bool isUsualCombine);

  /// Fixed text. Its spaces matter only in writing.
  virtual void spell(const char* text) = 0;
  /// Text that stands there only if `isThere`. A reader ignores that, and says what it finds.
  virtual bool has(std::string_view text, bool isThere) = 0;
  /// Throws, for a reader that has found none of the texts that could stand here.
  [[noreturn]] virtual void lacks(std::string_view what) = 0;
  virtual void spell(uint64_t& number) = 0;
  virtual void spell(rt::Type& type) = 0;
  /// By its name alone, which is all that a reader then knows of it.
  virtual void spell(ExternPtr& callee) = 0;
  virtual void spell(Value& value) = 0;
  virtual void spell(Values& values) = 0;
  virtual void spell(Region& region) = 0;
  /// Entries of the module's lists.
  virtual void input(uint32_t& index) = 0;
  virtual void output(uint32_t& index) = 0;
  virtual void site(uint32_t& index) = 0;
  /// ` if %guard`, or nothing for `true`.
  virtual void guard(Value& value) = 0;

 private:
  class Speller;
};

}  // namespace pipec::ir
