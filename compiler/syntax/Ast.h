// The syntax tree: plain data, with a source range on everything that a message may point at.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "compiler/syntax/Source.h"

namespace pipec::ast {

struct Expr;
struct Stmt;
using ExprPtr = std::unique_ptr<Expr>;

struct Name {
  std::string text;
  Range range;
};

struct TypeExpr {
  enum class Kind : uint8_t { Named, Array, Tuple, Record };
  Kind kind;
  Range range;
  std::string name;             ///< Of a named type.
  std::vector<TypeExpr> parts;  ///< An array's item, or the fields.
  std::vector<Name> fields;     ///< A record's field names.
  ExprPtr length;               ///< Of an array that has one.
  ExprPtr filler;               ///< Of a record's field that names a value for missing ones.
};

/// A name (`_` binds nothing), or with `parts`, a tuple of patterns.
struct Pattern {
  Range range;
  std::string name;
  std::vector<Pattern> parts;
};

struct Parameter {
  Pattern pattern;
  std::optional<TypeExpr> type;
};

enum class BinaryOp : uint8_t {
  Or,
  And,
  Eq,
  Ne,
  Lt,
  Le,
  Gt,
  Ge,
  BitOr,
  BitXor,
  BitAnd,
  Shl,
  Shr,
  Add,
  Sub,
  Mul,
  Div,
  FloorDiv,
  Mod,
  Pow
};
enum class UnaryOp : uint8_t { Not, Negate, Invert };

std::string_view spelling(BinaryOp op);
std::string_view spelling(UnaryOp op);

/// Digits without underscores or prefix. A character literal is its code point.
struct Integer {
  std::string digits;
  unsigned radix;
};
struct Float {
  double value;
};
struct Boolean {
  bool value;
};
/// UTF-8, with escapes resolved.
struct Text {
  std::string bytes;
};
struct Variable {
  std::string name;
};
/// A bare operator used as a function: `scan(+)`.
struct Operator {
  BinaryOp op;
};
struct Unary {
  UnaryOp op;
  ExprPtr operand;
};
struct Binary {
  BinaryOp op;
  Range opRange;
  ExprPtr left, right;
};
/// `x |> f(a)` arrives as `f(x, a)`.
struct Call {
  ExprPtr callee;
  std::vector<Expr> arguments;
};
/// `m[i, j]` arrives as `m[i][j]`.
struct Index {
  ExprPtr array, index;
  int depth = 0;  ///< How many levels of rows lie above those that it indexes: one in `m[:, j]`.
};
/// An omitted part is null.
struct Slice {
  ExprPtr array, start, stop, step;
  int depth = 0;  ///< As for an index.
};
/// `r.price`, or `t.0` with the digits as the name.
struct Field {
  ExprPtr object;
  Name name;
};
struct Tuple {
  std::vector<Expr> items;
};
struct Record {
  std::vector<Name> names;  ///< Empty for `...value`.
  std::vector<Expr> values;
};
struct Array {
  std::vector<Expr> items;
};
/// Its value is that of its last statement, if that is an expression.
struct Block {
  std::vector<Stmt> statements;
};
/// A whole `else if` chain: one arm for each condition, and one more if there is an `else`. Arms are blocks.
struct If {
  std::vector<Expr> conditions;
  std::vector<Expr> arms;
};
struct Function {
  std::vector<Parameter> parameters;
  std::optional<TypeExpr> result;
  ExprPtr body;
  /// Every variable and type name that it mentions at any depth, sorted: what a closure may need to capture.
  std::vector<std::string> mentions;
};

struct ExternParameter {
  Name name;
  TypeExpr type;
  ExprPtr value;  ///< Only a kernel's may have one, as only those may be outputs.
  bool isOutput = false;

  /// Whether the caller gives it. An output is new, unless it is an array with no length.
  bool isPassed() const { return !value && (!isOutput || (type.kind == TypeExpr::Kind::Array && !type.length)); }
};
struct ExternDeclaration {
  Name name;
  Name file;
  std::string symbol;  ///< Its name there.
  std::vector<ExternParameter> parameters;
  std::optional<TypeExpr> result;  ///< Of a function.
  ExprPtr launch;                  ///< Of a kernel: a record.
  ExprPtr body;                    ///< In Pipe, if it has one.
};
/// An `extern` arrives as a `fn` of the parameters that its caller gives, with this for its body.
struct Extern {
  std::unique_ptr<ExternDeclaration> declaration;
};

struct Expr {
  /// Of a stage `x |> f(a)`, only `f(a)`, so that a message points at the stage's own line.
  Range range;
  std::variant<Integer, Float, Boolean, Text, Variable, Operator, Unary, Binary, Call, Index, Slice, Field, Tuple,
               Record, Array, Block, If, Function, Extern>
      node;
};

struct Input {
  Name name;
  TypeExpr type;
  std::optional<Expr> fallback;
};
struct Output {
  Name name;
  std::optional<TypeExpr> type;
  Expr value;
};
/// `let`, or `var` if assignable.
struct Let {
  bool assignable;
  Pattern pattern;
  std::optional<TypeExpr> type;
  Expr value;
};
struct Assign {
  /// The operator of `x += e`.
  struct Update {
    BinaryOp op;
    Range range;
  };

  Expr target;  ///< A variable with any indices and fields after it, or a tuple of targets.
  std::optional<Update> update;
  Expr value;
  std::vector<std::string> variables;
};
/// `export`, `export warp` or `export block(threads)`.
struct Exported {
  std::optional<Name> level;
  ExprPtr threads;
};
struct Define {
  Name name;
  Function function;
  std::optional<Exported> exported = {};
};
struct Alias {
  Name name;
  TypeExpr type;
};
/// A constant that whoever compiles may replace. With no value, it names the type.
struct Param {
  Name name;
  std::optional<TypeExpr> type;
  std::optional<Expr> value;
};
struct Import {
  std::string path;
};
/// The body is a block. `assigned` holds the names that it assigns at any depth, sorted.
struct For {
  Pattern pattern;
  Expr items;
  Expr body;
  std::vector<std::string> assigned;
};
struct While {
  Expr condition;
  Expr body;
  std::vector<std::string> assigned;  ///< By the condition or the body.
};
struct Break {};

struct Stmt {
  Range range;
  /// `assert(...)` is an ordinary call.
  std::variant<Input, Output, Let, Assign, Define, Alias, Param, Import, For, While, Break, Expr> node;
};

}  // namespace pipec::ast
