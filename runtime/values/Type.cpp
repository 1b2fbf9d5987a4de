#include "runtime/values/Type.h"

#include <array>
#include <charconv>
#include <limits>
#include <set>

#include "runtime/values/Name.h"
#include "runtime/values/Word.h"

namespace pipec {
namespace {

// In the order of `Scalar`.
constexpr std::array<std::string_view, 13> kScalars{"bool", "i8",  "i16", "i32",  "i64", "u8", "u16",
                                                    "u32",  "u64", "f16", "bf16", "f32", "f64"};

}  // namespace

std::string_view nameOf(Scalar type) { return kScalars[static_cast<size_t>(type)]; }

std::optional<Scalar> scalarNamed(std::string_view name) {
  for (size_t i = 0; i < kScalars.size(); ++i) {
    if (kScalars[i] == name) return static_cast<Scalar>(i);
  }
  return std::nullopt;
}

std::string_view nameOf(Scalar type, Time time) {
  if (time == Time::None) return nameOf(type);
  return time == Time::Date ? "date" : "timestamp";
}

Time timeNamed(std::string_view name) {
  for (const Time time : {Time::Date, Time::Timestamp}) {
    if (name == nameOf(scalarOf(time), time)) return time;
  }
  return Time::None;
}

namespace rt {
namespace {

// Types are read from files, and every walk over one recurses.
constexpr int kMaxTypeDepth = 1000;

constexpr std::string_view kHexDigits = "0123456789abcdef";

class TypeParser {
 public:
  explicit TypeParser(std::string_view text) : rest_(text) {}

  std::optional<Type> parseAll() {
    std::optional<Type> type = parse(0);
    skipSpaces();
    return rest_.empty() ? type : std::nullopt;
  }

 private:
  std::optional<Type> parse(int depth) {
    if (depth > kMaxTypeDepth) return std::nullopt;
    if (accept('(')) return parseFields(Type::Kind::Tuple, ')', depth);
    if (accept('{')) return parseFields(Type::Kind::Record, '}', depth);
    if (accept('[')) return parseArray(depth);
    std::string_view name = word();
    if (name == "str") return Type{.kind = Type::Kind::Text, .parts = {Type{.scalar = Scalar::U8}}};
    if (std::optional<Scalar> scalar = scalarNamed(name)) return Type{.scalar = *scalar};
    if (const Time time = timeNamed(name); time != Time::None) return Type::of(time);
    return std::nullopt;
  }

  std::optional<Type> parseArray(int depth) {
    std::optional<Type> item = parse(depth + 1);
    if (!item) return std::nullopt;
    Type array{.kind = Type::Kind::Array, .parts = {std::move(*item)}};
    if (accept(';')) {
      array.length = word();
      if (!isName(array.length) && array.length != kImpliedLength) return std::nullopt;
    }
    return accept(']') ? std::optional(std::move(array)) : std::nullopt;
  }

  std::optional<Type> parseFields(Type::Kind kind, char close, int depth) {
    Type type{.kind = kind};
    std::set<std::string> names;
    while (!accept(close)) {
      if (!type.parts.empty() && !accept(',')) return std::nullopt;
      if (kind == Type::Kind::Record) {
        type.names.emplace_back(word());
        if (!isName(type.names.back()) || !names.insert(type.names.back()).second || !accept(':')) return std::nullopt;
      }
      std::optional<Type> field = parse(depth + 1);
      if (!field) return std::nullopt;
      if (kind == Type::Kind::Record && accept('=')) {
        field->filler = parseFiller(*field);
        if (!field->filler) return std::nullopt;
      }
      type.parts.push_back(std::move(*field));
    }
    if (kind == Type::Kind::Record && type.parts.empty()) return std::nullopt;
    return type;
  }

  std::optional<Filler> parseFiller(const Type& field) {
    if (field.kind == Type::Kind::Text) return parseText();
    if (field.isArray()) return accept('[') && accept(']') ? std::optional(Filler{}) : std::nullopt;
    const std::optional<Word> number =
        field.kind == Type::Kind::Scalar ? parseWord(field.scalar, word()) : std::nullopt;
    return number ? std::optional(Filler{*number}) : std::nullopt;
  }

  /// The only escape is `\x` with two digits.
  std::optional<Filler> parseText() {
    if (!accept('"')) return std::nullopt;
    Filler filler;
    for (; !rest_.empty() && rest_[0] != '"'; rest_.remove_prefix(1)) {
      char byte = rest_[0];
      if (byte == '\\') {
        const bool isEscape =
            rest_.starts_with("\\x") && rest_.find_first_not_of(kHexDigits, 2) >= 4 && rest_.size() > 4;
        if (!isEscape) return std::nullopt;
        byte = static_cast<char>(16 * kHexDigits.find(rest_[2]) + kHexDigits.find(rest_[3]));
        rest_.remove_prefix(3);
      }
      filler.text += byte;
    }
    return accept('"') ? std::optional(std::move(filler)) : std::nullopt;
  }

  std::string_view word() {
    skipSpaces();
    std::string_view word = rest_.substr(0, rest_.find_first_of(" ,:;=()[]{}"));
    rest_.remove_prefix(word.size());
    return word;
  }

  bool accept(char expected) {
    skipSpaces();
    if (!rest_.starts_with(expected)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  void skipSpaces() {
    while (rest_.starts_with(' ')) rest_.remove_prefix(1);
  }

  std::string_view rest_;
};

std::string spell(const Type& field, const Filler& filler) {
  if (field.kind == Type::Kind::Scalar) return formatWordSlowly(field.scalar, filler.word);
  if (field.kind == Type::Kind::Array) return "[]";
  std::string text = "\"";
  for (const unsigned char byte : filler.text) {
    // Without a star, a type is safe in a comment of C's.
    const bool isPlain = byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\' && byte != '*';
    text += isPlain ? std::string{static_cast<char>(byte)}
                    : std::string{'\\', 'x', kHexDigits[byte / 16], kHexDigits[byte % 16]};
  }
  return text + '"';
}

std::string spell(const Type& type, bool isExact) {
  std::string text;
  for (size_t i = 0; i < type.parts.size(); ++i) {
    if (i > 0) text += ", ";
    if (type.kind == Type::Kind::Record) text += type.names[i] + ": ";
    const Type& part = type.parts[i];
    text += spell(part, isExact);
    if (isExact && part.filler && type.kind == Type::Kind::Record) text += " = " + spell(part, *part.filler);
  }
  if (type.hasLength() && (isExact || type.length != kImpliedLength)) text += "; " + type.length;
  switch (type.kind) {
    case Type::Kind::Scalar: return std::string(nameOf(type.scalar, type.time));
    case Type::Kind::Tuple: return '(' + text + ')';
    case Type::Kind::Record: return '{' + text + '}';
    case Type::Kind::Array: return '[' + text + ']';
    case Type::Kind::Text: break;
  }
  return "str";
}

void appendLeaves(const Type& type, bool inArray, std::vector<Leaf>& leaves) {
  if (type.kind == Type::Kind::Scalar) {
    leaves.push_back({type.scalar, inArray});
    return;
  }
  if (type.isArray()) leaves.push_back({Scalar::I64, inArray && !type.hasLength()});
  if (type.kind == Type::Kind::Text) {
    leaves.push_back({Scalar::U8, true});
    return;
  }
  for (const Type& part : type.parts) appendLeaves(part, inArray || type.isArray(), leaves);
}

}  // namespace

std::optional<int64_t> Type::fixedLength() const {
  int64_t number = 0;
  const auto [end, error] = std::from_chars(std::to_address(length.begin()), std::to_address(length.end()), number);
  return error == std::errc() ? std::optional(number) : std::nullopt;
}

std::optional<Word> Type::wordIfMissing() const {
  if (filler) return filler->word;
  if (kind != Kind::Scalar || !isFloat(scalar)) return std::nullopt;
  return encodeFloat(scalar, std::numeric_limits<double>::quiet_NaN());
}

std::string toString(const Type& type) { return spell(type, false); }

std::string toExactString(const Type& type) { return spell(type, true); }

std::optional<Type> parseType(std::string_view text) { return TypeParser(text).parseAll(); }

std::vector<Leaf> leavesOf(const Type& type) {
  std::vector<Leaf> leaves;
  appendLeaves(type, false, leaves);
  return leaves;
}

}  // namespace rt
}  // namespace pipec
