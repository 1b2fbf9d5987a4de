#include "tools/data/arrow/Field.h"

#include <algorithm>
#include <cstdlib>
#include <tuple>

#include "runtime/values/Calendar.h"
#include "tools/data/files/Refusal.h"
#include "tools/data/values/Names.h"

namespace pipec::data::arrow {
namespace {

using enum Field::Kind;

/// In the order of `Scalar`.
constexpr std::string_view kScalarLetters = "bcsilCSILe?fg";

struct Spelling {
  std::string_view start;
  Field::Kind kind;
  Scalar scalar = Scalar::I64;
  Time time = Time::None;
  int64_t tickNanoseconds = 0;
};

/// The first that fits counts. A time of day or a duration is its number of ticks, and a map is a list of pairs.
constexpr Spelling kSpellings[] = {
    {"n", Null},
    {"d:", Decimal},
    {"u", Text, Scalar::I32},
    {"z", Text, Scalar::I32},
    {"U", Text},
    {"Z", Text},
    {"w:", Text},
    {"v", TextView},
    {"+l", List, Scalar::I32},
    {"+m", List, Scalar::I32},
    {"+L", List},
    {"+w:", List},
    {"+s", Struct},
    {"tdD", Moment, Scalar::I32, Time::Date, kNanosecondsPerDay},
    {"tdm", Moment, Scalar::I64, Time::Date, 1'000'000},
    {"tss", Moment, Scalar::I64, Time::Timestamp, kNanosecondsPerSecond},
    {"tsm", Moment, Scalar::I64, Time::Timestamp, 1'000'000},
    {"tsu", Moment, Scalar::I64, Time::Timestamp, 1000},
    {"tsn", Moment, Scalar::I64, Time::Timestamp, 1},
    {"tts", Number, Scalar::I32},
    {"ttm", Number, Scalar::I32},
    {"tt", Number},
    {"tD", Number},
};

}  // namespace

Field::Field(const ArrowSchema& schema) : name(schema.name ? schema.name : "") {
  const std::string_view format = schema.format;
  for (const ArrowSchema* child : std::span(schema.children, schema.n_children)) children.emplace_back(*child);
  if (const size_t letter = kScalarLetters.find(format[0]); letter != std::string_view::npos) {
    kind = schema.dictionary ? Dictionary : Number;
    scalar = static_cast<Scalar>(letter);
    if (schema.dictionary) children.emplace_back(*schema.dictionary);
    return;
  }
  const auto* spelling =
      std::ranges::find_if(kSpellings, [&](const Spelling& some) { return format.starts_with(some.start); });
  if (spelling == std::end(kSpellings)) return;
  std::tie(kind, scalar, time, tickNanoseconds) =
      std::tuple(spelling->kind, spelling->scalar, spelling->time, spelling->tickNanoseconds);
  const char* numbers = schema.format + spelling->start.size();
  if (spelling->start.ends_with("w:")) width = std::strtoll(numbers, nullptr, 10);
  if (kind != Decimal) return;
  // The precision, the scale, and perhaps the bits.
  char* rest = nullptr;
  std::strtol(numbers, &rest, 10);
  scale = static_cast<int>(std::strtol(rest + 1, &rest, 10));
  width = (*rest == ',' ? std::strtoll(rest + 1, nullptr, 10) : 128) / 8;
}

size_t Field::find(const std::string& field) const {
  const auto exact = std::ranges::find(children, field, &Field::name);
  if (exact != children.end()) return exact - children.begin();
  std::vector<std::string> names;
  for (const Field& child : children) names.push_back(child.name);
  const std::vector<size_t> found = findName(names, field);
  if (found.empty()) refuse("there is no column `{}`, only {}", field, citeAll(names));
  if (found.size() > 1) refuse("both {} and {} could be `{}`", cite(names[found[0]]), cite(names[found[1]]), field);
  return found[0];
}

std::string Field::describe() const {
  switch (kind) {
    case Null: return "nulls";
    case Number:
    case Moment: return fmt::format("`{}`", nameOf(scalar, time));
    case Decimal: return "decimals";
    case Text:
    case TextView: return "text";
    case List: return "lists";
    case Struct: return fmt::format("structs of {} fields", children.size());
    case Dictionary: return children[0].describe();
    case Other: break;
  }
  return "a type that Pipe lacks";
}

std::string formatOf(Scalar type, Time time) {
  if (time == Time::None) return {kScalarLetters[static_cast<size_t>(type)]};
  return time == Time::Date ? "tdD" : "tsn:UTC";
}

}  // namespace pipec::data::arrow
