#include "tools/pipec/lsp/Problems.h"

#include <algorithm>
#include <span>
#include <system_error>

namespace pipec::lsp {
namespace {

using llvm::json::Array;
using llvm::json::Object;

std::optional<Object> locationOf(const Files& files, const Remark& remark) {
  try {
    return Object{{"uri", files.uriOf(remark.path)},
                  {"range", Positions(files.read(remark.path).text).rangeOf(remark.position)}};
  } catch (const std::system_error&) {
    return std::nullopt;
  }
}

/// From an error and its notes.
Problem problemOf(const Files& files, const Source& script, std::span<const Remark> remarks) {
  const Remark& error = remarks.front();
  const auto shown = std::ranges::find(remarks, script.path, &Remark::path);
  const bool isOwn = shown == remarks.begin();
  std::string message = isOwn || error.path.empty()
                            ? error.message
                            : fmt::format("{}:{}: {}", error.path, error.position.line, error.message);
  Array related;
  for (const Remark& remark : remarks) {
    if (remark.isNote && remark.path.empty()) message += '\n' + remark.message;
    if (remark.path.empty() || (isOwn && !remark.isNote)) continue;
    if (std::optional<Object> location = locationOf(files, remark))
      related.push_back(Object{{"location", *std::move(location)}, {"message", remark.message}});
  }
  const wire::Range range = shown == remarks.end() ? wire::Range() : Positions(script.text).rangeOf(shown->position);
  return {range,
          Object{{"range", range},
                 {"severity", static_cast<int>(wire::DiagnosticSeverity::Error)},
                 {"source", "pipec"},
                 {"message", message},
                 {"relatedInformation", std::move(related)}},
          isOwn ? error.fix : ""};
}

}  // namespace

std::vector<Problem> problemsOf(const Files& files, const Analysis& analysis) {
  std::vector<Problem> problems;
  for (auto error = analysis.remarks.begin(); error != analysis.remarks.end();) {
    const auto next = std::find_if(error + 1, analysis.remarks.end(), [](const Remark& each) { return !each.isNote; });
    problems.push_back(problemOf(files, analysis.file->source, {std::exchange(error, next), next}));
  }
  return problems;
}

Array quickFixes(const std::string& uri, const std::vector<Problem>& problems, wire::Range range) {
  Array actions;
  for (const auto& [place, diagnostic, fix] : problems) {
    if (fix.empty() || place.end < range.start || range.end < place.start) continue;
    actions.push_back(Object{{"title", fmt::format("Change to `{}`", fix)},
                             {"kind", wire::CodeAction::kQuickFix},
                             {"isPreferred", true},
                             {"diagnostics", Array{Object(diagnostic)}},
                             {"edit", wire::WorkspaceEdit{{{uri, {{place, fix}}}}}}});
  }
  return actions;
}

}  // namespace pipec::lsp
