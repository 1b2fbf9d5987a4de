// The most that a script may ask of the compiler. docs/limits.md states each number.
#pragma once

#include <cstddef>
#include <cstdint>

namespace pipec::limits {

// Of the script's text, together with all that it imports.
inline constexpr size_t kSourceBytes = size_t{16} << 20;
inline constexpr size_t kTokens = 1'000'000;

// Of one statement as it is written.
inline constexpr size_t kBracketDepth = 1024;
inline constexpr size_t kSyntaxDepth = 4096;  ///< Each link of a chain such as `a + b + c` is a level.

// Of values and types.
inline constexpr unsigned kLiteralBits = 4096;  ///< Far beyond the largest `f64`.
inline constexpr size_t kValueFields = 10'000;  ///< At all depths together, as is the next.
inline constexpr size_t kTypeFields = 50'000;
inline constexpr int kArrayDepth = 255;  ///< What a column's rank can hold.
inline constexpr int kPortDepth = 1000;  ///< What the runtime reads of an input's or an output's type.

// Of the program that is left once every call has been replaced by its function's body.
inline constexpr size_t kDepth = 10'000;      ///< Of expressions, calls, `else if`s and imports within each other.
inline constexpr int64_t kSteps = 5'000'000;  ///< Of work in one stage of the compiler, as a `Budget` counts it.
inline constexpr int64_t kStepsPerNewOperation = 16;
/// What a stage after the checker may take besides, for each operation of the program that it is given.
inline constexpr int64_t kStepsPerOperation = 1000;
inline constexpr int64_t kOperations = 300'000;
/// What inlining views may make besides, for each operation that it is given. Those that die later count too.
inline constexpr int64_t kCopiesPerOperation = 2;
inline constexpr int64_t kKernels = 4000;

}  // namespace pipec::limits
