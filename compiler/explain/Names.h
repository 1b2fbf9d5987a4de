// What a script's author would call the IR's arrays, lengths and statements.
#pragma once

#include <string>
#include <unordered_map>
#include <unordered_set>

#include "compiler/ir/Module.h"

namespace pipec::explain {

class Names {
 public:
  explicit Names(const ir::Module& module);

  /// Says which step, counted from 1, computes the statement's results.
  void assign(const ir::Stmt& stmt, size_t step) { steps_[&stmt] = step; }
  /// Zero if none does.
  size_t stepOf(const ir::Stmt* stmt) const;

  bool isOutput(ir::Value buffer) const { return outputs_.contains(buffer); }
  std::string array(ir::Value buffer) const;
  /// What the length is in every run that succeeds, if a guard replaces it in the others.
  ir::Value unguarded(ir::Value length) const;
  /// A formula, if a short one exists.
  std::optional<std::string> length(ir::Value value, int depth = 0) const;
  /// Words for a length, that complete "a pass of".
  std::string extent(ir::Value length) const;
  std::string line(ir::Origin origin) const;

 private:
  const ir::Module& module_;
  std::unordered_map<ir::Value, std::string> outputs_;
  std::unordered_map<const ir::Stmt*, size_t> steps_;
  std::unordered_set<ir::Value> checked_;
};

}  // namespace pipec::explain
