#include "tools/pipec/lsp/Typing.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "tools/pipec/LibraryHelp.h"
#include "tools/pipec/lsp/Draft.h"
#include "tools/pipec/lsp/Lookup.h"

namespace pipec::lsp {
namespace {

using Kind = Definition::Kind;
using ItemKind = wire::CompletionItemKind;
using syntax::textOf;
using syntax::Token;

/// Keeps the first item of each name, in the order given.
class Menu {
 public:
  void add(std::string_view name, ItemKind kind, std::string detail = {}, std::string documentation = {}) {
    if (!names_.emplace(name).second) return;
    wire::CompletionItem& item = list.items.emplace_back(name, kind, fmt::format("{:06}", list.items.size()));
    item.detail = std::move(detail);
    if (!documentation.empty()) item.documentation = {wire::MarkupKind::Markdown, std::move(documentation)};
  }

  wire::CompletionList list;

 private:
  std::set<std::string> names_;
};

void addFields(Menu& menu, const checker::Survey& survey, Range name) {
  for (const checker::Type& owner : survey.typesAt(name.begin)) {
    for (const auto& [field, type] : fieldsOf(owner)) menu.add(field, ItemKind::Field, abbreviate(type));
    // A type's name has its limits.
    if (owner.kind != checker::Type::Kind::Function) continue;
    for (const std::string_view limit : {"min", "max"}) menu.add(limit, ItemKind::Constant);
  }
}

void addDefinition(Menu& menu, const Definition& definition, std::span<const checker::Type> types) {
  const std::string_view name = textOf(definition.name);
  if (definition.kind == Kind::Function)
    return menu.add(name, ItemKind::Function, signatureOf(definition), documentationOf(definition));
  const bool showsFound = definition.type.empty() && !types.empty();
  menu.add(name, definition.kind == Kind::Type ? ItemKind::Struct : ItemKind::Variable,
           showsFound ? abbreviate(types.front()) : std::string(definition.type), documentationOf(definition));
}

/// The innermost call that is open at the end of the tokens.
std::optional<Opening> openCallOf(std::span<const Token> tokens) {
  const std::vector<Opening> openings = openingsOf(tokens);
  for (const Opening& opening : openings | std::views::reverse) {
    if (opening.token == 0 || textOf(tokens[opening.token].range) != "(") continue;
    const Range before = tokens[opening.token - 1].range;
    if (syntax::isWord(before) && std::ranges::count(cli::builtInWords(), textOf(before)) == 0) return opening;
  }
  return std::nullopt;
}

wire::SignatureInformation informationOn(const Definition& callable) {
  wire::SignatureInformation signature{signatureOf(callable), documentationOf(callable), {}};
  unsigned start = textOf(callable.name).size() + 1;
  for (const std::string_view parameter : callable.parameters.value()) {
    const unsigned end = start + utf16Length(parameter);
    signature.parameters.push_back({.labelOffsets = std::pair(start, end)});
    start = end + 2;
  }
  return signature;
}

}  // namespace

wire::CompletionList completionsAt(const Files& files, const Analysis& analysis, uint32_t cursor) {
  if (isInProse(*analysis.file, cursor)) return {};
  const FilePtr draft = draftAt(*analysis.file, cursor);
  const std::optional<Mention> mention = mentionAt(files, *draft, cursor);
  if (!mention || mention->role == Mention::Role::Definition || mention->role == Mention::Role::Import) return {};

  Menu menu;
  if (mention->role == Mention::Role::Field) {
    addFields(menu, analysis.survey, mention->name);
    if (menu.list.items.empty()) addFields(menu, Analysis(files, focusedOn(*draft, cursor)).survey, mention->name);
    return menu.list;
  }
  const bool wantsType = mention->role == Mention::Role::Type;
  for (const Definition& definition : mention->scope | std::views::reverse) {
    const Source& source = *definition.name.source;
    const std::string_view name = textOf(definition.name);
    if (name == "_" || (source.library && name.starts_with('_')) || (wantsType && definition.kind != Kind::Type))
      continue;
    // Up to the cursor, a draft's offsets are the file's.
    addDefinition(
        menu, definition,
        &source == &draft->source ? analysis.survey.typesAt(definition.name.begin) : std::span<const checker::Type>());
  }
  for (const std::string_view type : cli::builtInTypes()) menu.add(type, ItemKind::Struct);
  for (const std::string_view word : cli::builtInWords()) {
    if (!wantsType) menu.add(word, ItemKind::Keyword);
  }
  return menu.list;
}

llvm::json::Value signaturesAt(const Files& files, const ParsedFile& file, uint32_t cursor) {
  const std::span<const Token> tokens = tokensBefore(file, cursor);
  const std::optional<Opening> call = openCallOf(tokens);
  if (!call) return nullptr;
  const FilePtr draft = draftAt(file, cursor);
  std::optional<Mention> callee = mentionAt(files, *draft, tokens[call->token - 1].range.begin);
  if (!callee || callee->role == Mention::Role::Definition) return nullptr;
  callee->role = Mention::Role::Callee;

  const bool isStage = call->token >= 2 && textOf(tokens[call->token - 2].range) == "|>";
  const size_t argument = call->commas + (isStage ? 1 : 0);
  wire::SignatureHelp help{.activeParameter = static_cast<int>(argument)};
  for (const Definition& definition : callee->meanings()) {
    if (definition.parameters) help.signatures.push_back(informationOn(definition));
  }
  if (help.signatures.empty()) return nullptr;
  const auto fits =
      std::ranges::find_if(help.signatures, [&](const auto& each) { return each.parameters.size() > argument; });
  if (fits != help.signatures.end()) help.activeSignature = static_cast<int>(fits - help.signatures.begin());
  return help;
}

}  // namespace pipec::lsp
