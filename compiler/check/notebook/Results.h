// Finds what must stay in memory for a scope's names to be usable without computing anything twice.
#pragma once

#include <map>
#include <set>
#include <string_view>

#include "compiler/check/eval/Scope.h"
#include "compiler/ir/Module.h"

namespace pipec::checker {

/// The scalars and buffers that the names reach through views, closures and plain arithmetic, each with one such name.
std::map<ir::Value, std::string_view> resultsBehind(const ir::Module& module, const Scope& scope);

/// The groupings whose keys or rows the names reach in the same way, and that each reading would have to repeat.
std::set<const ir::Stmt*> groupingsBehind(const ir::Module& module, const Scope& scope, std::string_view except);

/// Whether it holds a view that cannot be read again without repeating the passes of a branch.
bool isChosenByPasses(const ir::Module& module, const Value& value);

}  // namespace pipec::checker
