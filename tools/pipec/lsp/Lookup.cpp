#include "tools/pipec/lsp/Lookup.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "tools/pipec/LibraryHelp.h"
#include "tools/pipec/lsp/Positions.h"

namespace pipec::lsp {
namespace {

using checker::Type;
using Kind = Definition::Kind;
using syntax::textOf;

std::string asCode(const std::string& text) { return fmt::format("```pipe\n{}\n```", text); }

std::string withTypes(std::string_view subject, std::span<const Type> types) {
  return fmt::format("{}{}{}", subject, types.empty() ? "" : ": ", fmt::join(types, " | "));
}

/// As a script would declare it, with the types that the checker has found.
std::string declarationOf(const Definition& definition, std::span<const Type> types) {
  constexpr std::string_view kKeywords[] = {"input ", "output ", "param ", "let ", "var ", "", "fn ", "type "};
  const std::string_view keyword = kKeywords[static_cast<size_t>(definition.kind)];
  const std::string_view written = definition.type;
  if (definition.kind == Kind::Function)
    return fmt::format("fn {}{}{}", signatureOf(definition), written.empty() ? "" : " -> ", written);
  const std::string subject = fmt::format("{}{}", keyword, textOf(definition.name));
  if (definition.kind == Kind::Type) return fmt::format("{} = {}", subject, written);
  // Only what is written has lengths, and only what is found spells out a type's name.
  const bool showsWritten = !written.empty() && (types.empty() || written.find(';') != std::string_view::npos);
  return showsWritten ? fmt::format("{}: {}", subject, written) : withTypes(subject, types);
}

std::string describeField(const Analysis& analysis, Range name) {
  std::vector<Type> types;
  for (const Type& owner : analysis.survey.typesAt(name.begin)) {
    for (auto& [field, type] : fieldsOf(owner)) {
      if (field == textOf(name) && std::ranges::count(types, type) == 0) types.push_back(std::move(type));
    }
  }
  return types.empty() ? "" : asCode(withTypes(textOf(name), types));
}

std::string describe(const Analysis& analysis, const Mention& mention) {
  if (mention.role == Mention::Role::Field) return describeField(analysis, mention.name);
  std::vector<std::string> parts;
  for (const Definition& definition : mention.meanings()) {
    std::span<const Type> types = analysis.survey.typesAt(mention.name.begin);
    if (types.empty() && analysis.survey.covers(*definition.name.source))
      types = analysis.survey.typesAt(definition.name.begin);
    parts.push_back(asCode(declarationOf(definition, types)));
    if (std::string comment = documentationOf(definition); !comment.empty()) parts.push_back(std::move(comment));
  }
  return fmt::format("{}", fmt::join(parts, "\n\n"));
}

}  // namespace

llvm::json::Value hoverAt(const Files& files, const Analysis& analysis, uint32_t offset) {
  const std::optional<Mention> mention = mentionAt(files, *analysis.file, offset);
  std::string text = mention ? describe(analysis, *mention) : "";
  if (!mention || text.empty()) return nullptr;
  wire::Hover hover(Positions(analysis.file->source.text).rangeOf(mention->name));
  hover.contents.value = std::move(text);
  return hover;
}

llvm::json::Value definitionAt(const Files& files, const ParsedFile& file, uint32_t offset) {
  const std::optional<Mention> mention = mentionAt(files, file, offset);
  if (!mention) return nullptr;
  const std::vector<Definition> meanings = mention->meanings();
  if (meanings.empty() && mention->role != Mention::Role::Import) return nullptr;
  const Range place = meanings.empty() ? mention->name : meanings.front().name;
  if (place.source->path.empty()) return nullptr;
  return llvm::json::Array{
      llvm::json::Object{{"uri", files.uriOf(*place.source)}, {"range", Positions(place.source->text).rangeOf(place)}}};
}

std::string documentationOf(const Definition& definition) {
  if (definition.kind == Kind::Parameter) return "";
  return fmt::format("{}", fmt::join(cli::commentAbove(definition.name), "\n"));
}

std::vector<std::pair<std::string, Type>> fieldsOf(const Type& owner) {
  std::vector<std::pair<std::string, Type>> fields;
  if (owner.isArray()) {
    fields = fieldsOf(owner.item());
    for (auto& [name, type] : fields) type = Type::arrayOf(std::move(type));
  }
  for (size_t i = 0; owner.hasFields() && i < owner.parts.size(); ++i)
    fields.emplace_back(owner.names.empty() ? std::to_string(i) : owner.names[i], owner.parts[i]);
  return fields;
}

}  // namespace pipec::lsp
