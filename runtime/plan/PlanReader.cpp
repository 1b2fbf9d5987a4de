#include <algorithm>
#include <charconv>

#include "runtime/plan/PlanSyntax.h"
#include "runtime/plan/PlanText.h"
#include "runtime/plan/PlanVerifier.h"
#include "runtime/values/Error.h"

namespace pipec::rt {
namespace {

/// A run takes memory for each name that is declared, so a file may not declare many more than it has bytes.
constexpr size_t kSpareNames = 1 << 12;

[[noreturn]] void damaged(const std::string& reason) {
  throw Error(Error::Kind::File, "the compiled file is damaged: " + reason);
}

/// The tokens of one line of a plan.
class Line {
 public:
  Line(std::string_view text, size_t number) : rest_(text), number_(number) {}

  [[noreturn]] void expected(std::string_view what) const {
    damaged("expected " + std::string(what) + " on line " + std::to_string(number_));
  }

  bool atEnd() const { return rest_.empty(); }
  bool startsWith(char letter) const { return rest_.starts_with(letter); }

  bool accept(std::string_view keyword) {
    if (peek() != keyword) return false;
    advance(keyword.size());
    return true;
  }

  Line& after(std::string_view keyword) {
    if (!accept(keyword)) expected('`' + std::string(keyword) + '`');
    return *this;
  }

  std::string_view word() {
    std::string_view token = peek();
    advance(token.size());
    return token;
  }

  template <typename Integer>
  Integer parse(std::string_view digits, int base = 10) const {
    Integer value{};
    auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value, base);
    if (error != std::errc() || end != digits.data() + digits.size()) expected("a number");
    return value;
  }

  uint32_t count() { return parse<uint32_t>(word()); }
  int64_t integer() { return parse<int64_t>(word()); }

  uint32_t id(char letter) {
    if (!startsWith(letter)) expected(std::string("a name that starts with `") + letter + '`');
    return parse<uint32_t>(word().substr(1));
  }

  std::string string() {
    size_t close = rest_.find('"', 1);
    if (!startsWith('"') || close == std::string_view::npos) expected("a string");
    std::string text;
    for (size_t i = 1; i < close; ++i) {
      if (rest_[i] != '\\') {
        text += rest_[i];
        continue;
      }
      text += static_cast<char>(parse<uint8_t>(rest_.substr(i + 1, 2), 16));
      i += 2;
    }
    advance(close + 1);
    return text;
  }

 private:
  std::string_view peek() const { return rest_.substr(0, rest_.find(' ')); }
  void advance(size_t bytes) { rest_.remove_prefix(std::min(rest_.find_first_not_of(' ', bytes), rest_.size())); }

  std::string_view rest_;
  size_t number_;
};

template <typename Item>
std::vector<Item> readRest(Line& line, Item (*read)(Line&)) {
  std::vector<Item> items;
  while (!line.atEnd()) items.push_back(read(line));
  return items;
}

template <typename Enum, size_t N>
Enum lookUp(const Line& line, const std::array<std::string_view, N>& names, std::string_view name) {
  auto found = std::ranges::find(names, name);
  if (found == names.end()) line.expected("a known operation");
  return static_cast<Enum>(found - names.begin());
}

Register readRegister(Line& line) { return {line.id(syntax::kRegister)}; }
Buffer readBuffer(Line& line) { return {line.id(syntax::kBuffer)}; }

Operand readOperand(Line& line) {
  if (line.startsWith(syntax::kRegister)) return readRegister(line);
  return line.integer();
}

Argument readArgument(Line& line) {
  if (line.startsWith(syntax::kRegister)) return readRegister(line);
  if (!line.startsWith(syntax::kBuffer)) return line.integer();
  std::string_view token = line.word().substr(1);
  size_t dot = token.find('.');
  return BufferField{lookUp<BufferField::Kind>(line, syntax::kFields, token.substr(dot + 1)),
                     Buffer{line.parse<uint32_t>(token.substr(0, dot))}};
}

Place readPlace(Line& line) {
  if (line.startsWith(syntax::kRegister)) return readRegister(line);
  if (line.startsWith(syntax::kBuffer)) return readBuffer(line);
  if (line.startsWith(syntax::kSlot)) return Slot{line.id(syntax::kSlot)};
  return line.integer();
}

Scalar readScalar(Line& line) {
  std::optional<Scalar> scalar = scalarNamed(line.word());
  if (!scalar) line.expected("a scalar type");
  return *scalar;
}

Type readType(Line& line) {
  std::optional<Type> type = parseType(line.string());
  if (!type) line.expected("a type");
  return *type;
}

/// An output that is only printed has none, and those that the compiler adds start with `$`.
std::string readName(Line& line) {
  std::string name = line.string();
  if (!name.empty() && !syntax::isName(std::string_view(name).substr(name[0] == '$' ? 1 : 0))) line.expected("a name");
  return name;
}

// From here on, braces matter: unlike a call's arguments, their items are read from left to right.

Input readInput(Line& line) {
  Input input{readName(line), readType(line), {}, {}};
  while (!line.atEnd() && !input.supplied) {
    if (line.accept("supplied")) {
      input.supplied = readRegister(line);
    } else if (line.startsWith(syntax::kBuffer)) {
      input.leaves.emplace_back(readBuffer(line));
    } else {
      input.leaves.emplace_back(readRegister(line));
    }
  }
  return input;
}

Output readOutput(Line& line) { return {readName(line), readType(line)}; }

Site readSite(Line& line) {
  return {line.string(),
          line.count(),
          line.count(),
          line.count(),
          line.string(),
          line.string(),
          readRest(line, readScalar)};
}

Kernel readKernel(Line& line) {
  return {line.string(), line.after("threads").count(), line.after("shared").count(), line.after("arguments").count()};
}

template <typename Item>
void readNumbered(Line& line, char letter, std::vector<Item>& items, Item (*read)(Line&)) {
  if (line.id(letter) != items.size()) line.expected(letter + std::to_string(items.size()));
  items.push_back(read(line));
}

Instruction readBufferAssignment(Line& line) {
  Buffer result = readBuffer(line);
  if (line.after("=").accept("share")) return Share{result, readBuffer(line)};
  return Allocate{result, readOperand(line.after("alloc")), line.count(), line.accept("zeroed")};
}

Instruction readRegisterAssignment(Line& line) {
  Register result = readRegister(line);
  std::string_view op = line.after("=").word();
  if (op == "capacity") return Capacity{result, readBuffer(line)};
  if (op == "residency") return Residency{result, line.id(syntax::kKernel)};
  if (op == "read") return Read{result, Slot{line.id(syntax::kSlot)}};
  return Compute{result, lookUp<Arithmetic>(line, syntax::kArithmetic, op), readRest(line, readOperand)};
}

Instruction readInstruction(Line& line) {
  if (line.accept("free")) return Free{readBuffer(line)};
  if (line.accept("detach")) return Detach{readBuffer(line)};
  if (line.accept("launch")) {
    return Launch{line.id(syntax::kKernel), readOperand(line.after("blocks")),
                  readRest(line.after("with"), readArgument)};
  }
  if (line.accept("require")) {
    return Require{readOperand(line), line.after("else").id(syntax::kSite), readRest(line, readOperand)};
  }
  if (line.accept("label")) return Label{line.id(syntax::kLabel)};
  if (line.accept("jump")) return Jump{Label{line.id(syntax::kLabel)}, readOperand(line.after("unless"))};
  if (line.accept("deliver")) return Deliver{line.id(syntax::kOutput), readRest(line, readPlace)};
  if (line.startsWith(syntax::kBuffer)) return readBufferAssignment(line);
  if (line.startsWith(syntax::kRegister)) return readRegisterAssignment(line);
  line.expected("a declaration or an instruction");
}

void readStatement(Line& line, Plan& plan) {
  if (line.accept("uses")) {
    plan.registers = line.after("registers").count();
    plan.buffers = line.after("buffers").count();
    plan.slots = line.after("slots").count();
  } else if (line.accept("input")) {
    plan.inputs.push_back(readInput(line));
  } else if (line.accept("output")) {
    readNumbered(line, syntax::kOutput, plan.outputs, readOutput);
  } else if (line.accept("site")) {
    readNumbered(line, syntax::kSite, plan.sites, readSite);
  } else if (line.accept("kernel")) {
    readNumbered(line, syntax::kKernel, plan.kernels, readKernel);
  } else {
    plan.instructions.push_back(readInstruction(line));
  }
  if (!line.atEnd()) line.expected("the end of the line");
}

void readNote(Line& line, Plan& plan) {
  if (line.accept(syntax::kReusableFrame)) {
    plan.frameIsReusable = true;
  } else if (line.accept(syntax::kMoreValues)) {
    if (plan.sites.empty()) line.expected("a site before the note");
    while (!line.atEnd()) plan.sites.back().values.push_back(readScalar(line));
  }
}

class FileReader {
 public:
  explicit FileReader(std::string_view file) : rest_(file) {}

  Plan read() {
    readVersion();
    Plan plan;
    for (Line line = nextLine(); !line.accept("end"); line = nextLine()) {
      if (line.accept("checksum")) {
        if (line.word() != std::to_string(syntax::checksum(rest_)))
          damaged("it was cut short or changed after it was compiled");
      } else if (line.accept("note")) {
        readNote(line, plan);
      } else {
        readStatement(line, plan);
      }
    }
    return plan;
  }

 private:
  void readVersion() {
    if (!rest_.starts_with(std::string(syntax::kComment).append(syntax::kMagic))) {
      throw Error(Error::Kind::File, "the file does not start with a plan, so it was not made by `pipec compile`");
    }
    uint32_t version = nextLine().after(syntax::kMagic).count();
    if (version == 0) damaged("there is no format 0");
    if (version > kPlanFormat) {
      throw Error(Error::Kind::File, "the compiled file has format " + std::to_string(version) +
                                         ", which needs a newer Pipe: this one reads up to format " +
                                         std::to_string(kPlanFormat));
    }
  }

  Line nextLine() {
    size_t end = rest_.find('\n');
    if (end == std::string_view::npos || !rest_.starts_with(syntax::kComment)) damaged("its plan has no end");
    std::string_view text = rest_.substr(0, end).substr(syntax::kComment.size());
    if (text.ends_with('\r')) text.remove_suffix(1);
    rest_.remove_prefix(end + 1);
    return {text, ++lines_};
  }

  std::string_view rest_;
  size_t lines_ = 0;
};

}  // namespace

Plan extractPlan(std::string_view file) {
  Plan plan = FileReader(file).read();
  if (std::max({plan.registers, plan.buffers, plan.slots}) > file.size() + kSpareNames) {
    damaged("it declares more registers, buffers or slots than it could use");
  }
  if (std::optional<std::string> fault = findFault(plan)) damaged(*fault);
  return plan;
}

}  // namespace pipec::rt
