#include "tools/pipec/lsp/Names.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <ranges>
#include <set>
#include <system_error>
#include <utility>

#include "runtime/values/Overloaded.h"
#include "tools/pipec/LibraryHelp.h"

namespace pipec::lsp {
namespace {

using Kind = Definition::Kind;
using Role = Mention::Role;
using syntax::textOf;

std::string_view spelling(const std::optional<ast::TypeExpr>& type) { return type ? textOf(type->range) : ""; }

std::string_view spelling(Range name, const ast::TypeExpr& type) {
  return textOf({name.source, name.begin, type.range.end});
}

std::vector<std::string_view> parametersOf(const ast::Function& function) {
  std::vector<std::string_view> parameters;
  for (const auto& [pattern, type] : function.parameters)
    parameters.push_back(type ? spelling(pattern.range, *type) : textOf(pattern.range));
  return parameters;
}

/// A type's name builds one from its fields.
Definition aliasOf(const ast::Name& name, const ast::TypeExpr& type) {
  Definition alias{Kind::Type, name.range, textOf(type.range)};
  if (type.kind != ast::TypeExpr::Kind::Record && type.kind != ast::TypeExpr::Kind::Tuple) return alias;
  std::vector<std::string_view>& fields = alias.parameters.emplace();
  for (size_t i = 0; i < type.parts.size(); ++i)
    fields.push_back(spelling(type.fields.empty() ? type.parts[i].range : type.fields[i].range, type.parts[i]));
  return alias;
}

/// Walks a file in the order of its scopes, until it meets the name.
class Finder {
 public:
  Finder(const Files& files, const ParsedFile& file, uint32_t offset) : files_(files), file_(file), offset_(offset) {}

  std::optional<Mention> find() && {
    for (const auto& [name, parameters] : cli::libraryEntries() | std::views::reverse)
      scope_.push_back({Kind::Function, name, {}, parameters});
    visitFile(file_);
    if (found_) found_->imports = std::move(imports_);
    return std::move(found_);
  }

 private:
  void visitFile(const ParsedFile& file) {
    for (const ParsedStatement& statement : file.statements) {
      if (!found_) std::visit([&](const auto& each) { visit(each); }, statement);
    }
  }

  bool touches(Range range) const {
    return !found_ && range.source == &file_.source && range.begin <= offset_ && offset_ <= range.end;
  }

  void mention(Role role, Range name, std::optional<size_t> arguments = {}) {
    if (touches(name)) found_ = {role, name, arguments, scope_};
  }

  void define(Definition definition) {
    scope_.push_back(std::move(definition));
    mention(Role::Definition, scope_.back().name);
  }

  void define(Kind kind, const ast::Pattern& pattern, std::string_view type = {}) {
    if (pattern.parts.empty()) define({kind, pattern.range, type});
    for (const ast::Pattern& part : pattern.parts) define(kind, part);
  }

  /// In an input's type, a name that is not yet defined is bound to the length.
  void defineLengths(const ast::TypeExpr& type) {
    const auto* length = type.length ? std::get_if<ast::Variable>(&type.length->node) : nullptr;
    const auto isOwn = [&](const Definition& each) {
      return !each.name.source->library && textOf(each.name) == length->name;
    };
    if (length && std::ranges::none_of(scope_, isOwn)) define({Kind::Let, type.length->range, "i64"});
    for (const ast::TypeExpr& part : type.parts) defineLengths(part);
  }

  /// Forgets, afterwards, what `inside` defines.
  template <class Inside>
  void scoped(const Inside& inside) {
    const auto size = std::ssize(scope_);
    inside();
    scope_.erase(scope_.begin() + size, scope_.end());
  }

  /// Its words are all that can be made out.
  void visit(const BrokenStatement& broken) {
    const auto token = std::ranges::find_if(
        file_.tokens, [&](const syntax::Token& each) { return touches(each.range) && syntax::isWord(each.range); });
    if (touches(broken.range) && token != file_.tokens.end()) {
      const bool isField = token != file_.tokens.begin() && textOf(std::prev(token)->range) == ".";
      mention(isField ? Role::Field : Role::Value, token->range);
    }
    const Source& source = *broken.range.source;
    for (const std::string_view name : broken.names) {
      const auto begin = static_cast<uint32_t>(name.data() - source.text.data());
      define({Kind::Let, {&source, begin, begin + static_cast<uint32_t>(name.size())}});
    }
  }

  void visit(const ast::Stmt& stmt) {
    std::visit(rt::Overloaded{
                   [&](const ast::Input& n) {
                     defineLengths(n.type);
                     visit(n.type, n.fallback);
                     define({Kind::Input, n.name.range, textOf(n.type.range)});
                   },
                   [&](const ast::Output& n) {
                     visit(n.type, n.value);
                     define({Kind::Output, n.name.range, spelling(n.type)});
                   },
                   [&](const ast::Param& n) {
                     visit(n.type, n.value);
                     define({n.value ? Kind::Param : Kind::Type, n.name.range, spelling(n.type)});
                   },
                   [&](const ast::Let& n) { visitLet(n); },
                   [&](const ast::Assign& n) { visit(n.target, n.value); },
                   [&](const ast::Define& n) {
                     visit(n.function);
                     define({Kind::Function, n.name.range, spelling(n.function.result), parametersOf(n.function)});
                   },
                   [&](const ast::Alias& n) {
                     visit(n.type);
                     define(aliasOf(n.name, n.type));
                   },
                   [&](const ast::Import& n) { visitImport(stmt.range, n.path); },
                   [&](const ast::For& n) {
                     visit(n.items);
                     scoped([&] {
                       define(Kind::Let, n.pattern);
                       visit(n.body);
                     });
                   },
                   [&](const ast::While& n) { visit(n.condition, n.body); },
                   [](const ast::Break&) {},
                   [&](const ast::Expr& n) { visit(n); },
               },
               stmt.node);
  }

  void visitLet(const ast::Let& let) {
    visit(let.type, let.value);
    if (const auto* lambda = std::get_if<ast::Function>(&let.value.node)) {
      define({Kind::Function, let.pattern.range, {}, parametersOf(*lambda)});
    } else {
      define(let.assignable ? Kind::Var : Kind::Let, let.pattern, spelling(let.type));
    }
  }

  /// An imported file does not pass on what it imports itself.
  void visitImport(Range statement, const std::string& name) {
    if (statement.source != &file_.source) return;
    try {
      const std::filesystem::path path = std::filesystem::path(file_.source.path).parent_path() / name;
      imports_.push_back(std::make_shared<ParsedFile>(files_.read(path)));
    } catch (const std::system_error&) {
      return;
    }
    if (touches(statement)) found_ = {Role::Import, {&imports_.back()->source}};
    visitFile(*imports_.back());
    std::erase_if(scope_, [&](const Definition& each) {
      return each.kind == Kind::Var && each.name.source == &imports_.back()->source;
    });
  }

  void visit(const ast::Expr& expr) {
    std::visit(rt::Overloaded{
                   [&](const ast::Variable&) { mention(Role::Value, expr.range); },
                   [&](const ast::Unary& n) { visit(n.operand); },
                   [&](const ast::Binary& n) { visit(n.left, n.right); },
                   [&](const ast::Call& n) {
                     if (std::holds_alternative<ast::Variable>(n.callee->node))
                       mention(Role::Callee, n.callee->range, n.arguments.size());
                     visit(n.callee, n.arguments);
                   },
                   [&](const ast::Index& n) { visit(n.array, n.index); },
                   [&](const ast::Slice& n) { visit(n.array, n.start, n.stop, n.step); },
                   [&](const ast::Field& n) {
                     visit(n.object);
                     mention(Role::Field, n.name.range);
                   },
                   [&](const ast::Tuple& n) { visit(n.items); },
                   [&](const ast::Record& n) { visit(n.values); },
                   [&](const ast::Array& n) { visit(n.items); },
                   [&](const ast::Block& n) { scoped([&] { visit(n.statements); }); },
                   [&](const ast::If& n) { visit(n.conditions, n.arms); },
                   [&](const ast::Function& n) { visit(n); },
                   [&](const ast::Extern& n) { visit(*n.declaration); },
                   [](const auto& /*literal*/) {},
               },
               expr.node);
  }

  void visit(const ast::Function& function) {
    scoped([&] {
      for (const auto& [pattern, type] : function.parameters) {
        visit(type);
        define(Kind::Parameter, pattern, spelling(type));
      }
      visit(function.result, function.body);
    });
  }

  void visit(const ast::ExternDeclaration& declared) {
    for (const ast::ExternParameter& parameter : declared.parameters) {
      if (parameter.isPassed()) defineLengths(parameter.type);
    }
    for (const ast::ExternParameter& parameter : declared.parameters) {
      visit(parameter.type, parameter.value);
      define({Kind::Parameter, parameter.name.range, textOf(parameter.type.range)});
    }
    visit(declared.launch, declared.body);
  }

  void visit(const ast::TypeExpr& type) {
    if (type.kind == ast::TypeExpr::Kind::Named) mention(Role::Type, type.range);
    visit(type.parts, type.length, type.filler);
  }

  void visit(const ast::ExprPtr& part) {
    if (part) visit(*part);
  }
  template <class Part>
  void visit(const std::optional<Part>& part) {
    if (part) visit(*part);
  }
  template <class Part>
  void visit(const std::vector<Part>& parts) {
    for (const Part& part : parts) visit(part);
  }
  template <class... Parts>
    requires(sizeof...(Parts) > 1)
  void visit(const Parts&... parts) {
    (visit(parts), ...);
  }

  const Files& files_;
  const ParsedFile& file_;
  uint32_t offset_;
  std::vector<Definition> scope_;
  std::vector<FilePtr> imports_;
  std::optional<Mention> found_;
};

}  // namespace

std::vector<Definition> Mention::meanings() const {
  if (role == Role::Field || role == Role::Import) return {};
  if (role == Role::Definition) return {scope.back()};
  std::vector<Definition> named;
  std::ranges::copy_if(scope | std::views::reverse, std::back_inserter(named), [&](const Definition& each) {
    return textOf(each.name) == textOf(name) && (role != Role::Type || each.kind == Kind::Type);
  });
  // A call skips values, but only the checker knows whether a parameter is one.
  const auto mayBeCalled = [](const Definition& each) { return each.kind >= Kind::Parameter; };
  const auto first = role == Role::Callee ? std::ranges::find_if(named, mayBeCalled) : named.begin();
  if (first == named.end() || first->kind != Kind::Function)
    return named.empty() ? named : std::vector{first == named.end() ? named.front() : *first};

  std::vector<Definition> overloads;
  std::set<size_t> counts;
  for (const Definition& each : std::ranges::subrange(first, named.end())) {
    if (each.kind == Kind::Function && counts.insert(each.parameters.value().size()).second) overloads.push_back(each);
  }
  const auto called =
      std::ranges::find(overloads, arguments, [](const Definition& each) { return each.parameters.value().size(); });
  if (called != overloads.end()) std::rotate(overloads.begin(), called, called + 1);
  return overloads;
}

std::optional<Mention> mentionAt(const Files& files, const ParsedFile& file, uint32_t offset) {
  return Finder(files, file, offset).find();
}

std::string signatureOf(const Definition& callable) {
  return fmt::format("{}({})", textOf(callable.name), fmt::join(callable.parameters.value(), ", "));
}

}  // namespace pipec::lsp
