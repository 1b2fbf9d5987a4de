// The names that one file or one call has bound, innermost last.
#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "compiler/check/types/Value.h"

namespace pipec::checker {

struct Binding {
  /// A broken name is one whose definition has failed.
  enum class Kind : uint8_t { Constant, Variable, CapturedVariable, Function, Type, Broken };

  std::string_view name;
  Kind kind = Kind::Constant;
  Value value;
  bool imported = false;
  /// What the name means in a call and in an annotation, where it skips values of other sorts. Both may be null.
  FunctionPtr callable;
  FunctionPtr type;
  FunctionPtr shape;  ///< Of a variable whose annotation has lengths: that type, which all its values must have.
};

class Scope {
 public:
  /// Forgets, when it ends, the names bound while it lived.
  class Block {
   public:
    explicit Block(Scope& scope) : scope_(scope), size_(scope.bindings_.size()) {}
    Block(const Block&) = delete;
    Block& operator=(const Block&) = delete;
    ~Block() { scope_.forgetFrom(size_); }

   private:
    Scope& scope_;
    size_t size_;
  };

  /// Names a binding for as long as it is in scope, shadowed or not.
  using Slot = size_t;

  Binding& bind(std::string_view name, Binding::Kind kind, Value value);
  const Binding* find(std::string_view name) const;
  std::span<const Binding> bindings() const { return bindings_; }
  /// What those names mean now, for a function to keep.
  Scope capture(std::span<const std::string> names) const;

  Slot slotOf(const Binding& binding) const { return &binding - bindings_.data(); }
  const Value& operator[](Slot slot) const { return bindings_[slot].value; }
  void assign(Slot slot, Value value);
  Values read(std::span<const Slot> slots) const;
  void write(std::span<const Slot> slots, const Values& values);

  struct Moment {
    size_t bindings;
    size_t assignments;
  };

  Moment now() const { return {bindings_.size(), assignments_.size()}; }
  /// The present values of the variables that existed then, and have been given others since.
  std::map<Slot, Value> assignedSince(Moment moment) const;
  /// Gives them the values that they had then.
  void undoAssignments(Moment moment);

 private:
  struct Assignment {
    Slot slot;
    Value before;
  };

  void append(Binding binding);
  void forgetFrom(Slot first);

  llvm::SmallVector<Binding, 4> bindings_;
  /// The slots of each name, but for the first few of the scope: most scopes are a call's, and too small for a table.
  std::unordered_map<std::string_view, std::vector<Slot>> index_;
  std::vector<Assignment> assignments_;
};

/// A scope of the script that is being evaluated, and the one that called it.
struct Frame {
  const Scope& scope;
  const Frame* caller;
};

}  // namespace pipec::checker
