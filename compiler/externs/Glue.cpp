#include "compiler/externs/Glue.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <utility>

namespace pipec::externs {
namespace {

/// `is<T>(letter, bytes)` says whether a C++ type is the number type that Pipe spells so.
constexpr std::string_view kTraits = R"(
struct __half;
struct __nv_bfloat16;
namespace pipe_glue {
template <class T> struct Value { using Type = T; };
template <class T> struct Value<const T> { using Type = T; };
template <class T> struct Value<const T&> { using Type = T; };
template <class T> struct Pointer { using Item = void; static constexpr bool isConst = false; };
template <class T> struct Pointer<T*> { using Item = T; static constexpr bool isConst = false; };
template <class T> struct Pointer<const T*> { using Item = T; static constexpr bool isConst = true; };
template <class T> struct Pointer<T* __restrict__> : Pointer<T*> {};
template <int N, class First, class... Rest> struct Nth : Nth<N - 1, Rest...> {};
template <class First, class... Rest> struct Nth<0, First, Rest...> : Value<First> {};
template <class T> struct Blank { static constexpr bool isValue = true; union { T value; }; __device__ Blank() {} };
template <class T> struct Blank<T&> { static constexpr bool isValue = false; T value; };
template <class F> struct Signature;
template <class R, class... A> struct Signature<R (*)(A...)> {
  using Result = typename Value<R>::Type;
  static constexpr int count = sizeof...(A);
  template <int N> using Parameter = typename Nth<N, A..., void>::Type;
};
template <class R, class... A> struct Signature<R (*)(A...) noexcept> : Signature<R (*)(A...)> {};
template <class T> struct Number { static constexpr char letter = 0; static constexpr int bytes = 0; };
#define PIPE_NUMBER(T, L, B) template <> struct Number<T> { static constexpr char letter = L; static constexpr int bytes = B; };
PIPE_NUMBER(bool, '?', 1) PIPE_NUMBER(char, 'c', 1) PIPE_NUMBER(signed char, 'i', 1) PIPE_NUMBER(unsigned char, 'u', 1)
PIPE_NUMBER(short, 'i', 2) PIPE_NUMBER(unsigned short, 'u', 2) PIPE_NUMBER(int, 'i', 4) PIPE_NUMBER(unsigned, 'u', 4)
PIPE_NUMBER(long, 'i', 8) PIPE_NUMBER(unsigned long, 'u', 8) PIPE_NUMBER(long long, 'i', 8)
PIPE_NUMBER(unsigned long long, 'u', 8) PIPE_NUMBER(__half, 'f', 2) PIPE_NUMBER(__nv_bfloat16, 'b', 2)
PIPE_NUMBER(float, 'f', 4) PIPE_NUMBER(double, 'f', 8)
template <class T> __device__ constexpr bool is(char letter, int bytes) {
  const char own = Number<T>::letter;
  return Number<T>::bytes == bytes && (own == letter || (own == 'c' && (letter == 'i' || letter == 'u')));
}
}
)";

constexpr std::string_view kHostDeclarations = R"(#pragma once
typedef signed char int8_t; typedef short int16_t; typedef int int32_t; typedef long long int64_t;
typedef unsigned char uint8_t; typedef unsigned short uint16_t; typedef unsigned uint32_t;
typedef unsigned long long uint64_t; typedef int64_t intptr_t; typedef uint64_t uintptr_t;
namespace std {
using ::int8_t, ::int16_t, ::int32_t, ::int64_t, ::uint8_t, ::uint16_t, ::uint32_t, ::uint64_t, ::size_t, ::printf;
using ::abs, ::fabs, ::sqrt, ::cbrt, ::hypot, ::pow, ::exp, ::exp2, ::log, ::log2, ::log10, ::sin, ::cos, ::tan, ::asin;
using ::acos, ::atan, ::atan2, ::tanh, ::erf, ::floor, ::ceil, ::round, ::fmod, ::fmin, ::fmax, ::fma, ::isnan, ::isinf;
}
#define INT_MAX 0x7fffffff
#define INT_MIN (-INT_MAX - 1)
#define UINT_MAX 0xffffffffU
#define INT32_MAX INT_MAX
#define UINT32_MAX UINT_MAX
#define INT64_MAX 0x7fffffffffffffffLL
#define UINT64_MAX 0xffffffffffffffffULL
#define FLT_EPSILON 0x1p-23f
#define FLT_MIN 0x1p-126f
#define FLT_MAX 0x1.fffffep127f
#define DBL_EPSILON 0x1p-52
#define DBL_MIN 0x1p-1022
#define DBL_MAX 0x1.fffffffffffffp1023
#define INFINITY __int_as_float(0x7f800000)
#define NAN __int_as_float(0x7fc00000)
#define M_PI 3.14159265358979323846
)";

std::string isNumber(std::string_view type, Scalar scalar) {
  return fmt::format("pipe_glue::is<{}>('{}', {})", type, scalar == Scalar::Bool ? '?' : nameOf(scalar).front(),
                     bytesOf(scalar));
}

/// An unsigned type of its size.
std::string_view bitsOf(Scalar scalar) {
  if (bytesOf(scalar) >= 4) return bytesOf(scalar) == 4 ? "unsigned" : "unsigned long";
  return bytesOf(scalar) == 2 ? "unsigned short" : "unsigned char";
}

class GlueWriter {
 public:
  explicit GlueWriter(const ir::Extern& declared) : declared_(declared) {}

  Glue write() && {
    glue_.text = fmt::format("{}#line 1 \"{}\"\n", kTraits, Glue::kFile);
    line(fmt::format("using PipeCallee = pipe_glue::Signature<decltype(&{})>;", declared_.symbol),
         fmt::format("it has no function `{}`, or several. Give an overload a name of its own, and name one instance "
                     "of a template, as in \"{}<float>\"",
                     declared_.symbol, declared_.name));
    const size_t count = declared_.parameters.size();
    require(fmt::format("PipeCallee::count == {}", count),
            fmt::format("there it does not have {} parameter{}", count, count == 1 ? "" : "s"));
    declared_.result ? function(*declared_.result) : kernel();
    return std::move(glue_);
  }

 private:
  /// A number among the arguments or in the result, as C++ names it.
  struct Leaf {
    std::string name;
    Scalar type;
  };

  void line(const std::string& code, std::string complaint = "") {
    glue_.text += code + '\n';
    glue_.complaints.push_back(std::move(complaint));
  }

  void require(const std::string& condition, std::string complaint) {
    line(fmt::format("static_assert({});", condition), std::move(complaint));
  }

  void kernel() {
    using Role = ir::Extern::Role;
    for (size_t i = 0; i < declared_.parameters.size(); ++i) {
      const auto& [name, type, role] = declared_.parameters[i];
      const std::string own = fmt::format("PipeCallee::Parameter<{}>", i);
      const std::string pointer = fmt::format("pipe_glue::Pointer<{}>", own);
      require(isNumber(role == Role::Scalar ? own : pointer + "::Item", type.scalar),
              fmt::format("there `{}` is not {}`{}`", name, role == Role::Scalar ? "" : "a pointer to ",
                          nameOf(type.scalar)));
      if (role == Role::Input) {
        require(pointer + "::isConst",
                fmt::format("the kernel may write `{}`; make its pointer `const`, or declare it an `output`", name));
      }
    }
  }

  void function(const rt::Type& result) {
    std::vector<std::string> words, fields, arguments;
    for (const auto& parameter : declared_.parameters) {
      for (const rt::Leaf leaf : rt::leavesOf(parameter.type))
        words.push_back(fmt::format("{} pipe_in{}", bitsOf(leaf.scalar), words.size()));
    }
    for (const rt::Leaf leaf : rt::leavesOf(result))
      fields.push_back(fmt::format("{} out{};", bitsOf(leaf.scalar), fields.size()));
    line(fmt::format("struct PipeResult {{ {} }};", fmt::join(fields, " ")));
    line(fmt::format("extern \"C\" __device__ PipeResult {}({}) {{", Glue::kFunction, fmt::join(words, ", ")));

    std::vector<Leaf> leaves;
    for (const auto& parameter : declared_.parameters) {
      const std::string holder = fmt::format("pipe_argument{}", arguments.size());
      // The type need not have a default constructor.
      line(fmt::format("pipe_glue::Blank<PipeCallee::Parameter<{}>> {};", arguments.size(), holder));
      require(fmt::format("decltype({})::isValue", holder),
              fmt::format("there `{}` is not passed by value or by constant reference", parameter.name));
      const std::string& name = arguments.emplace_back(holder + ".value");
      takeApart(name, parameter.type, fmt::format("`{}`", parameter.name), leaves);
    }
    for (size_t i = 0; i < leaves.size(); ++i)
      line(fmt::format("memcpy(&{}, &pipe_in{}, {});", leaves[i].name, i, bytesOf(leaves[i].type)));
    line(fmt::format("PipeCallee::Result pipe_given = {}({});", declared_.symbol, fmt::join(arguments, ", ")),
         "there it is not a `__device__` function with a result");
    leaves.clear();
    takeApart("pipe_given", result, "its result", leaves);
    line("PipeResult pipe_result;");
    for (size_t i = 0; i < leaves.size(); ++i)
      line(fmt::format("memcpy(&pipe_result.out{}, &{}, {});", i, leaves[i].name, bytesOf(leaves[i].type)));
    line("return pipe_result; }");
  }

  /// A record's fields are found by their names, and a tuple's by their order.
  void takeApart(const std::string& value, const rt::Type& type, const std::string& subject,
                 std::vector<Leaf>& leaves) {
    if (type.kind == rt::Type::Kind::Scalar) {
      require(isNumber(fmt::format("decltype({})", value), type.scalar),
              fmt::format("there {} is not `{}`", subject, nameOf(type.scalar)));
      return leaves.push_back({value, type.scalar});
    }
    std::vector<std::string> parts;
    for (size_t i = 0; i < type.parts.size(); ++i) parts.push_back(fmt::format("pipe_part{}", parts_++));
    line(fmt::format("auto& [{}] = {};", fmt::join(parts, ", "), value),
         fmt::format("there {} is not a struct of {} fields", subject, parts.size()));
    for (size_t i = 0; i < parts.size(); ++i) {
      const bool isNamed = !type.names.empty();
      takeApart(isNamed ? value + '.' + type.names[i] : parts[i], type.parts[i],
                fmt::format("the field `{}` of {}", isNamed ? type.names[i] : std::to_string(i), subject), leaves);
    }
  }

  const ir::Extern& declared_;
  Glue glue_;
  size_t parts_ = 0;
};

}  // namespace

Glue glueFor(const ir::Extern& declared) { return GlueWriter(declared).write(); }

std::vector<Source> hostHeaders() {
  std::vector<Source> headers{{"pipec-host", std::string(kHostDeclarations)}};
  const auto add = [&](std::string name) { headers.push_back({std::move(name), "#include \"pipec-host\"\n"}); };
  for (const std::string name :
       {"assert", "float", "limits", "math", "stddef", "stdint", "stdio", "stdlib", "string"}) {
    add(name + ".h");
    add('c' + name);
  }
  for (const char* name : {"cuda.h", "cuda_runtime.h", "device_launch_parameters.h"}) add(name);
  return headers;
}

}  // namespace pipec::externs
