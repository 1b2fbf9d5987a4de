#include "tools/pipec/repl/Overview.h"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/values/Calendar.h"
#include "tools/data/files/Refusal.h"
#include "tools/pipec/repl/Grid.h"

namespace pipec::cli {
namespace {

using Kind = rt::Type::Kind;

constexpr std::string_view kHeadings[] = {"count", "missing", "distinct", "min", "median", "max", "mean", "std"};

/// The fields of a record of statistics of `kept`, which has the items of `xs` that are not missing.
std::string_view statisticsOf(const rt::Type& item) {
  if (item.kind == Kind::Text) return "distinct: len(distinct(kept))";
  if (item.isTime()) return "distinct: len(distinct(kept)), min: min(kept), max: max(kept)";
  if (item.kind != Kind::Scalar) return "";
  return "min: min(kept), median: median(f64(kept)), max: max(kept), mean: mean(kept), std: std(f64(kept))";
}

std::string_view keptOf(const rt::Type& item) {
  if (item.kind == Kind::Text) return "filter(xs, x => len(x) > 0)";
  return isFloat(item.scalar) ? "reject(xs, is_nan)" : "xs";
}

std::string briefly(const rt::Type& type, Word word) {
  return isFloat(type.scalar) ? fmt::format("{:.6g}", decodeFloat(type.scalar, word)) : formatScalar(type, word);
}

/// `path` leads from the array to the column.
Cells describeColumn(Workbench& bench, std::string_view code, const std::string& path, const rt::Type& item) {
  const auto [type, value] = bench.evaluate(
      code,
      fmt::format(
          "table => {{\nlet xs = table{}\nlet kept = {}\n{{count: len(kept), missing: len(xs) - len(kept), {}}}\n}}",
          path, keptOf(item), statisticsOf(item)));
  Cells cells{path.empty() ? "" : path.substr(1), toString(item)};
  const bool isEmpty = std::get<Word>(value[0]) == 0;
  for (const std::string_view heading : kHeadings) {
    const size_t field = std::ranges::find(type.names, heading) - type.names.begin();
    const bool isShown = field < type.names.size() && (!isEmpty || heading == "count" || heading == "missing");
    cells.push_back(isShown ? briefly(type.parts[field], std::get<Word>(value[field])) : "");
  }
  return cells;
}

void addColumns(std::vector<Cells>& rows, Workbench& bench, std::string_view code, const std::string& path,
                const rt::Type& item) {
  if (item.kind != Kind::Record && item.kind != Kind::Tuple)
    return rows.push_back(describeColumn(bench, code, path, item));
  for (size_t i = 0; i < item.parts.size(); ++i) {
    addColumns(rows, bench, code, path + '.' + (item.names.empty() ? std::to_string(i) : item.names[i]), item.parts[i]);
  }
}

}  // namespace

std::string listNames(Workbench& bench) {
  std::string text;
  for (const std::string& name : bench.names()) {
    const std::string type = bench.typeOf(name);
    std::string length;
    if (type.starts_with('[')) {
      const Word items = std::get<Word>(bench.evaluate(name, "xs => len(xs)").value[0]);
      length = fmt::format(", {} item{}", items, items == 1 ? "" : "s");
    }
    text += fmt::format("{}: {}{}\n", name, cutToScreen(type, name.size() + 2 + length.size()), length);
  }
  return text;
}

std::string describeArray(Workbench& bench, std::string_view code) {
  const std::string spelled = bench.typeOf(code);
  const std::optional<rt::Type> type = rt::parseType(spelled);
  if (!type || !type->isArray()) data::refuse("only an array can be described, not `{}`", spelled);
  std::vector<Cells> rows{{"", "type"}};
  rows[0].insert(rows[0].end(), std::begin(kHeadings), std::end(kHeadings));
  addColumns(rows, bench, code, "", type->parts[0]);

  std::vector<bool> isNumeric(rows[0].size(), true);
  isNumeric[0] = isNumeric[1] = false;
  for (auto column = std::ssize(isNumeric); column-- > 0;) {
    if (!std::all_of(rows.begin() + 1, rows.end(), [&](const Cells& row) { return row[column].empty(); })) continue;
    for (Cells& row : rows) row.erase(row.begin() + column);
    isNumeric.erase(isNumeric.begin() + column);
  }
  return aligned(std::move(rows), std::move(isNumeric));
}

}  // namespace pipec::cli
