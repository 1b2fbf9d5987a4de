// The IR as text, for people and for tests. docs/internals/ir.md shows it.
//
// The text holds all that the passes look at. It leaves out the lines that statements come from, and the source that
// a failed check would show.
#pragma once

#include <string>
#include <string_view>

#include "compiler/ir/Module.h"

namespace pipec::ir {

/// One statement a line, with values numbered in order of appearance and unused ones shown as `_`.
std::string toString(const Module& module);

/// The inverse of `toString`, which also takes words as the names of values, and comments after `#`. Nothing is folded.
/// Throws `CompileError` for text that is damaged or ill-typed. The other rules are for the verifier.
Module parseModule(const Source& text);

}  // namespace pipec::ir
