// Every message of the checker. Each needs a test in tests/check that is marked with its id.
#pragma once

#include <string_view>

#include "compiler/check/types/Type.h"
#include "compiler/syntax/Diagnostic.h"

namespace pipec::checker {

using Text = std::string_view;

// Names.
inline constexpr Diagnostic<Text> kUnknownName{"unknown-name", "unknown name `{0}`"};
inline constexpr Diagnostic<Text> kUnknownType{"unknown-type", "unknown type `{0}`"};
inline constexpr Diagnostic<Type, Text> kUnknownField{"unknown-field", "`{0}` has no field `{1}`"};
inline constexpr Diagnostic<Text, Text, Text> kMisspeltName{"misspelt-name", "unknown {0} `{1}`; did you mean `{2}`?",
                                                            "{2}"};
inline constexpr Diagnostic<Type, Text, Text> kMisspeltField{"misspelt-field",
                                                             "`{0}` has no field `{1}`; did you mean `{2}`?", "{2}"};
inline constexpr Diagnostic<Text, Text, Text> kForeignName{"foreign-name", "unknown {0} `{1}`; in Pipe, write {2}"};
inline constexpr Diagnostic<Type, Text, Text> kMethod{"method",
                                                      "`{0}` has no field `{1}`, and Pipe has no methods; write {2}"};
inline constexpr Diagnostic<Text> kLaterName{"later-name",
                                             "unknown name `{0}`; a function sees only the names above it"};
inline constexpr Diagnostic<Text> kNameAfterSlashes{"name-after-slashes",
                                                    "unknown name `{0}`; `//` divides, and a comment starts with `#`"};
inline constexpr Diagnostic<Text> kUndeclaredName{"undeclared-name",
                                                  "unknown name `{0}`; declare it with `let` or `var`"};
inline constexpr Diagnostic<Text> kAssignedConstant{"assigned-constant",
                                                    "`{0}` cannot be assigned; declare it with `var`"};
inline constexpr Diagnostic<Text> kAssignedCapture{
    "assigned-capture", "a function cannot assign `{0}`, which it captures; return the new value, or use `fold`"};
inline constexpr Diagnostic<size_t, Type> kPatternMismatch{"pattern-mismatch",
                                                           "expected a tuple of {0} values, found `{1}`"};

// Calls.
inline constexpr Diagnostic<Type> kNotAFunction{"not-a-function", "expected a function, found `{0}`"};
inline constexpr Diagnostic<Text, Text, size_t> kArgumentCount{"argument-count", "{0} takes {1}, but is given {2}"};
inline constexpr Diagnostic<Text> kRecursion{"recursion", "`{0}` cannot call itself; use a loop or `fold`"};
inline constexpr Diagnostic<size_t, Text> kTooComplex{
    "too-complex",
    "the script grows too large here, past the limit of {0} {1}: every call is replaced by its function's body"};
inline constexpr Diagnostic<Text, Text> kNotAssociative{
    "not-associative",
    "`{0}` needs an associative operator, which `{1}` is not; `fold` and `fold_scan` take any function"};
inline constexpr Diagnostic<Text, Type> kArrayInState{
    "array-in-state",
    "the running value of `{0}` is `{1}`, but can hold only arrays of constant length, as in `[f32; 3]`"};

// Types.
inline constexpr Diagnostic<Text, Type> kWrongKind{"wrong-kind", "expected {0}, found `{1}`"};
inline constexpr Diagnostic<Type> kFloatForInteger{
    "float-for-integer",
    "expected an integer, found `{0}`; divide with `//`, since `/` gives a float, or cast with `i64(x)`"};
inline constexpr Diagnostic<> kNegatedText{
    "negated-text", "text cannot be negated; to sort it from last to first, write `sort_desc` or `sort_by_desc`"};
inline constexpr Diagnostic<Text, Text> kTextArithmetic{"text-arithmetic", "`{0}` does not work on two texts; {1}"};
inline constexpr Diagnostic<> kUnlikeTimes{
    "unlike-times", "a `date` counts days and a `timestamp` nanoseconds; convert one with `date(t)` or `timestamp(d)`"};
inline constexpr Diagnostic<Type> kTextForTime{
    "text-for-time", "text is no `{0}`, except a literal in ISO 8601 that is cast, as in `{0}(\"2024-01-05\")`"};
inline constexpr Diagnostic<> kVaryingFiller{
    "varying-filler",
    "a value for missing ones must be a constant: a number, a `bool`, a date, a text literal or `[]`"};
inline constexpr Diagnostic<Text> kTextIndex{"text-index", "an index cannot be text; for a field, write `x.{0}`"};
inline constexpr Diagnostic<Type, Type> kTypeMismatch{"type-mismatch", "expected `{0}`, found `{1}`"};
inline constexpr Diagnostic<Type, Type> kNeedsCast{"needs-cast",
                                                   "expected `{0}`, found `{1}`, which only a cast converts"};
inline constexpr Diagnostic<Type, Type> kBitCast{"bit-cast", "`{0}` and `{1}` are not number types of one size"};
inline constexpr Diagnostic<Type, Type> kNoCommonType{"no-common-type", "`{0}` and `{1}` have no common type"};
inline constexpr Diagnostic<Text, Type> kLiteralRange{"literal-range", "{0} does not fit `{1}`"};
inline constexpr Diagnostic<unsigned> kLiteralTooLarge{"literal-too-large",
                                                       "this integer has more than {0} bits, which is the limit"};
inline constexpr Diagnostic<size_t> kTooManyFields{
    "too-many-fields", "this has more than {0} fields in all, which is the limit; use an array"};
inline constexpr Diagnostic<Text, int> kTypeTooDeep{"type-too-deep",
                                                    "{0} nest more than {1} deep here, which is the limit"};
inline constexpr Diagnostic<> kFunctionAsData{
    "function-as-data", "a function exists only at compile time, so it cannot be stored, chosen or output"};
inline constexpr Diagnostic<> kNoValue{
    "no-value", "this has no value; a block must end with an expression, and an `if` needs an `else`"};

// Storage.
inline constexpr Diagnostic<Text> kChangingLength{
    "changing-length",
    "`{0}` must keep its length in a loop inside a map, and may not here; give it its greatest length before the loop, "
    "assign its items, as in `{0}[n] = x`, and count those in use in another `var`"};
inline constexpr Diagnostic<Type> kOutputTooDeep{
    "output-too-deep",
    "an output cannot have type `{0}`: arrays nest at most two deep there, counting `str`, unless they have lengths, "
    "as in `[[[f32; 3]; w]; h]`"};

// Statements.
inline constexpr Diagnostic<Text> kNotAtTopLevel{"not-at-top-level", "`{0}` can stand only at top level"};
inline constexpr Diagnostic<Text> kMisplacedBreak{
    "misplaced-break", "`{0}` must be a statement of a loop, not part of a value or of a function called there"};
inline constexpr Diagnostic<Text, Text> kRepeatedPort{"repeated-port", "there is already an {0} named `{1}`"};
inline constexpr Diagnostic<Text> kVaryingParam{"varying-param", "`{0}` is a `param`, so it cannot depend on an input"};
inline constexpr Diagnostic<Text> kPortInImport{"port-in-import", "an imported file cannot have an `{0}`"};
inline constexpr Diagnostic<Text, Text> kUnreadableImport{"unreadable-import", "cannot import `{0}`: {1}"};
inline constexpr Diagnostic<Text> kImportCycle{"import-cycle", "importing `{0}` makes a cycle"};

// Code in CUDA.
inline constexpr Diagnostic<Text, Text> kUnreadableExtern{"unreadable-extern", "cannot read `{0}`: {1}"};
inline constexpr Diagnostic<Type> kExternArray{
    "extern-array",
    "an `extern` function takes and gives numbers, tuples and records, not `{0}`; a `kernel` takes arrays"};
inline constexpr Diagnostic<Type> kKernelType{
    "kernel-type",
    "a kernel takes numbers and arrays of them, not `{0}`; rows need a length, as do new outputs, and each field of "
    "records an array of its own"};
inline constexpr Diagnostic<Text> kNestedKernel{
    "nested-kernel", "the kernel `{0}` cannot run for each item of a stage; only an `extern` `fn` can"};
inline constexpr Diagnostic<> kNoKernelOutput{"no-kernel-output", "a kernel needs a parameter that is an `output`"};
inline constexpr Diagnostic<> kLaunchFields{"launch-fields",
                                            "a launch has a `grid`, and perhaps `block`, `shared` and `fills`"};
inline constexpr Diagnostic<Text> kVaryingLaunch{"varying-launch", "`{0}` must be a constant; a `param` may give it"};
inline constexpr Diagnostic<int64_t> kBlockSize{"block-size", "a block has from 1 to {0} threads in all"};
inline constexpr Diagnostic<> kExportLevel{
    "export-level",
    "write `export fn`, `export warp fn` or `export block(n) fn`, for a constant multiple of 32 up to 1024"};
inline constexpr Diagnostic<> kExportParameter{"export-parameter",
                                               "a parameter of an exported function needs a name and a type"};
inline constexpr Diagnostic<Type> kExportType{"export-type",
                                              "an exported function takes and gives arrays of constant length, with no "
                                              "arrays in them, and this `{0}` is not one"};
inline constexpr Diagnostic<int64_t, int64_t, int64_t, int64_t> kExportLength{
    "export-length", "{0} items do not suit {1} threads, which each hold the same number: at most {2}, and {3} in all"};
inline constexpr Diagnostic<Text, Text> kExportReadsInput{
    "export-reads-input", "`{0}` is exported, so it cannot depend on the input `{1}`; make that a parameter"};
inline constexpr Diagnostic<Text, Text> kNotExportable{"not-exportable", "`{0}` cannot be exported, because {1}"};

}  // namespace pipec::checker
