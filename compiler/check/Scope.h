// The names that one file or one call has bound, innermost last.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/check/Value.h"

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
};

class Scope {
 public:
  /// Forgets, when it ends, the names bound while it lived.
  class Block {
   public:
    explicit Block(Scope& scope) : scope_(scope), size_(scope.bindings_.size()) {}
    Block(const Block&) = delete;
    Block& operator=(const Block&) = delete;
    ~Block() { scope_.bindings_.resize(size_); }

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
  Value& operator[](Slot slot) { return bindings_[slot].value; }
  /// All that may be assigned.
  std::vector<Slot> variables() const;
  Values read(std::span<const Slot> slots) const;
  void write(std::span<const Slot> slots, const Values& values);

 private:
  std::vector<Binding> bindings_;
};

/// A scope of the script that is being evaluated, and the one that called it.
struct Frame {
  const Scope& scope;
  const Frame* caller;
};

}  // namespace pipec::checker
