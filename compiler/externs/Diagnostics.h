// The messages about a script's `extern`s that need their files. Each needs a test that is marked with its id.
#pragma once

#include <string_view>

#include "compiler/ir/Extern.h"
#include "compiler/syntax/Diagnostic.h"

namespace pipec::externs {

using Text = std::string_view;

inline constexpr Diagnostic<Text> kNoBody{
    "extern-without-body", "`{0}` runs only on a GPU; for any other device, give it a body in Pipe, after `=`"};
inline constexpr Diagnostic<Text, Text, Text> kDisagrees{"extern-disagrees", "`{0}` disagrees with {1}: {2}"};
inline constexpr Diagnostic<Text, Text> kUnusable{"extern-unusable", "{0} cannot be used: {1}"};

/// At the declaration.
template <class... Args>
[[noreturn]] void refuse(const ir::Extern& declared, const Diagnostic<Args...>& diagnostic,
                         const std::type_identity_t<Args>&... args) {
  throw CompileError(declared.script, declared.position, diagnostic.id, makeError({}, diagnostic, args...).message());
}

[[noreturn]] inline void disagree(const ir::Extern& declared, Text how) {
  refuse(declared, kDisagrees, declared.name, declared.files.front().path, how);
}

}  // namespace pipec::externs
