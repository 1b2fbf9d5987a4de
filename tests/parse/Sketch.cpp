#include "tests/parse/Sketch.h"

#include <fmt/format.h>

namespace pipec::ast {
namespace {

struct Sketcher {
  template <class... Parts>
  std::string list(std::string_view head, const Parts&... parts) const {
    return fmt::format("({}{})", head, (spaced(parts) + ... + std::string()));
  }

  template <class T>
  std::string spaced(const T& part) const {
    return ' ' + (*this)(part);
  }

  template <class T>
  std::string spaced(const std::vector<T>& parts) const {
    std::string text;
    for (const T& part : parts) text += spaced(part);
    return text;
  }

  template <class T>
  std::string operator()(const std::optional<T>& part) const {
    return part ? (*this)(*part) : "-";
  }

  std::string operator()(const ExprPtr& part) const { return part ? (*this)(*part) : "-"; }
  std::string operator()(const Expr& expr) const { return std::visit(*this, expr.node); }
  std::string operator()(const Stmt& stmt) const { return std::visit(*this, stmt.node); }
  std::string operator()(const Name& n) const { return n.text; }
  std::string operator()(const Pattern& n) const { return n.parts.empty() ? n.name : list("tuple", n.parts); }
  std::string operator()(const Parameter& n) const {
    return n.type ? list(":", n.pattern, n.type) : (*this)(n.pattern);
  }

  static std::string deep(const std::string& name, int depth) {
    return depth == 0 ? name : name + '@' + std::to_string(depth);
  }

  std::string operator()(const TypeExpr& n) const { return n.filler ? list("or", bare(n), n.filler) : bare(n); }
  std::string operator()(const std::string& sketched) const { return sketched; }

  std::string bare(const TypeExpr& n) const {
    if (n.kind == TypeExpr::Kind::Named) return n.name;
    if (n.kind == TypeExpr::Kind::Record) return list("record", n.fields, n.parts);
    if (n.length) return list("array", n.parts, n.length);
    return list(n.kind == TypeExpr::Kind::Array ? "array" : "tuple", n.parts);
  }

  std::string operator()(const Integer& n) const { return (n.radix == 16 ? "0x" : "") + n.digits; }
  std::string operator()(const Float& n) const { return fmt::format("{}f", n.value); }
  std::string operator()(const Boolean& n) const { return n.value ? "#t" : "#f"; }
  std::string operator()(const Text& n) const { return '"' + n.bytes + '"'; }
  std::string operator()(const Variable& n) const { return n.name; }
  std::string operator()(const Operator& n) const { return std::string(spelling(n.op)); }
  std::string operator()(const Unary& n) const { return list(spelling(n.op), n.operand); }
  std::string operator()(const Binary& n) const { return list(spelling(n.op), n.left, n.right); }
  std::string operator()(const Call& n) const { return list((*this)(n.callee), n.arguments); }
  std::string operator()(const Index& n) const { return list(deep("index", n.depth), n.array, n.index); }
  std::string operator()(const Slice& n) const {
    return list(deep("slice", n.depth), n.array, n.start, n.stop, n.step);
  }
  std::string operator()(const Field& n) const { return list(".", n.object, n.name); }
  std::string operator()(const Tuple& n) const { return list("tuple", n.items); }
  std::string operator()(const Record& n) const { return list("record", n.names, n.values); }
  std::string operator()(const Array& n) const { return list("array", n.items); }
  std::string operator()(const Block& n) const { return '{' + sketch(n.statements) + '}'; }
  std::string operator()(const If& n) const { return list("if", n.conditions, n.arms); }
  std::string operator()(const Function& n) const { return list("=>", n.parameters, n.result, n.body); }

  std::string operator()(const Input& n) const { return list("input", n.name, n.type, n.fallback); }
  std::string operator()(const Output& n) const { return list("output", n.name, n.type, n.value); }
  std::string operator()(const Let& n) const { return list(n.assignable ? "var" : "let", n.pattern, n.type, n.value); }
  std::string operator()(const Assign& n) const {
    return list(std::string(n.update ? spelling(n.update->op) : "") + "=", n.target, n.value);
  }
  std::string operator()(const Define& n) const {
    return n.exported ? list("export", n.exported->level, n.exported->threads, n.name, n.function)
                      : list("fn", n.name, n.function);
  }
  std::string operator()(const ExternParameter& n) const {
    return list(n.isOutput ? "output" : ":", n.name, n.type, n.value);
  }
  std::string operator()(const Extern& wrapper) const {
    const ExternDeclaration& n = *wrapper.declaration;
    return list("extern", n.file, n.symbol, n.parameters, n.launch, n.body);
  }
  std::string operator()(const Param& n) const { return list("param", n.name, n.type, n.value); }
  std::string operator()(const Alias& n) const { return list("type", n.name, n.type); }
  std::string operator()(const Import& n) const { return list("import", Text{n.path}); }
  std::string operator()(const For& n) const { return list("for", n.pattern, n.items, n.body); }
  std::string operator()(const While& n) const { return list("while", n.condition, n.body); }
  std::string operator()(const Break& /*n*/) const { return "break"; }
};

}  // namespace

std::string sketch(const std::vector<Stmt>& statements) {
  std::string text;
  for (const Stmt& statement : statements) text += (text.empty() ? "" : "; ") + Sketcher()(statement);
  return text;
}

}  // namespace pipec::ast
