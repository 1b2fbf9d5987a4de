#include <algorithm>

#include "runtime/plan/Format1.h"
#include "runtime/plan/PlanText.h"
#include "runtime/plan/PlanVerifier.h"
#include "runtime/values/Name.h"

namespace pipec::rt {
namespace {

/// A run takes memory for each name that is declared, so a file may not declare many more than it has bytes.
constexpr size_t kSpareNames = 1 << 12;

using syntax::damaged;
using syntax::Line;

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
Operand readOperand(Line& line) { return line.operand(); }
Scalar readScalar(Line& line) { return line.scalar(); }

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

Type readType(Line& line) {
  std::optional<Type> type = parseType(line.string());
  if (!type) line.expected("a type");
  return *type;
}

/// An output that is only printed has none, and those that the compiler adds start with `$`.
std::string readName(Line& line) {
  std::string name = line.string();
  if (!name.empty() && !isName(std::string_view(name).substr(name[0] == '$' ? 1 : 0))) line.expected("a name");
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

Kernel::Line readKernelLine(Line& line) { return {line.string(), line.count()}; }

Kernel readKernel(Line& line) {
  return {line.string(),
          line.after("threads").count(),
          line.after("shared").count(),
          line.after("arguments").count(),
          !line.accept("infallible"),
          line.accept("early"),
          line.accept("extern"),
          readRest(line.atEnd() ? line : line.after("from"), readKernelLine)};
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
  if (op == "read" || op == "peek") return Read{result, Slot{line.id(syntax::kSlot)}, op == "peek"};
  if (op == "destination") return Destination{result, line.id(syntax::kOutput), line.count()};
  if (op == "patience") return Patience{result};
  return Compute{result, lookUp<Arithmetic>(line, syntax::kArithmetic, op), readRest(line, readOperand)};
}

Instruction readInstruction(Line& line) {
  if (line.accept("free")) return Free{readBuffer(line)};
  if (line.accept("detach")) return Detach{readBuffer(line)};
  if (line.accept("pack")) return Detach{readBuffer(line), true};
  if (line.accept("launch")) {
    Launch launch{line.id(syntax::kKernel), readOperand(line.after("blocks"))};
    if (line.accept("threads"))
      launch.block = {readOperand(line), readOperand(line.after("shared")), readOperand(line.after("crew"))};
    if (line.accept("layers")) launch.layers = {readOperand(line), readOperand(line), line.count(), line.count()};
    launch.arguments = readRest(line.after("with"), readArgument);
    return launch;
  }
  if (line.accept("require")) {
    return Require{readOperand(line), line.after("else").id(syntax::kSite), readRest(line, readOperand)};
  }
  if (line.accept("deliver")) return Deliver{line.id(syntax::kOutput), readRest(line, readPlace)};
  if (line.startsWith(syntax::kBuffer)) return readBufferAssignment(line);
  if (line.startsWith(syntax::kRegister)) return readRegisterAssignment(line);
  line.expected("a declaration or an instruction");
}

std::optional<Fault> acceptFault(Line& line) {
  for (size_t i = 0; i < syntax::kFaults.size(); ++i) {
    if (line.accept(syntax::kFaults[i])) return static_cast<Fault>(i);
  }
  return std::nullopt;
}

/// Returns false if the line is something else.
bool readDeclaration(Line& line, Plan& plan) {
  if (line.accept("uses")) {
    plan.registers = line.after("registers").count();
    plan.buffers = line.after("buffers").count();
    plan.slots = line.after("slots").count();
  } else if (line.accept("input")) {
    plan.inputs.push_back(readInput(line));
  } else if (line.accept("output")) {
    readNumbered(line, syntax::kOutput, plan.outputs, readOutput);
  } else if (const std::optional<Fault> fault = acceptFault(line)) {
    readNumbered(line, syntax::kSite, plan.sites, readSite);
    plan.sites.back().fault = *fault;
  } else if (line.accept("kernel")) {
    readNumbered(line, syntax::kKernel, plan.kernels, readKernel);
  } else if (line.accept("update")) {
    plan.updates.push_back({readBuffer(line), readBuffer(line.after("of"))});
  } else {
    return false;
  }
  return true;
}

class FileReader {
 public:
  explicit FileReader(std::string_view file) : rest_(file), mostNames_(file.size() + kSpareNames) {}

  Plan read() && {
    std::optional<Format1> old;
    if (readVersion() == 1) old.emplace(plan_);
    while (!open_.empty()) {
      Line line = nextLine();
      if (line.accept("checksum")) {
        if (line.word() != std::to_string(syntax::checksum(rest_)))
          damaged("it was cut short or changed after it was compiled");
      } else if (!(old && old->read(line)) && !readDeclaration(line, plan_) && !readControl(line)) {
        append(readInstruction(line));
      }
      if (!line.atEnd()) line.expected("the end of the line");
    }
    if (std::max({plan_.registers, plan_.buffers, plan_.slots}) > mostNames_) {
      damaged("it declares more registers, buffers or slots than it could use");
    }
    if (old) old->migrate();
    return std::move(plan_);
  }

 private:
  /// A body that has not ended yet.
  struct Open {
    Body body;
    std::string_view opener;        ///< Empty for the plan itself.
    std::optional<Body> otherwise;  ///< Of an `if`, until its `else`.
  };

  void append(Instruction instruction) { plan_[open_.back().body].push_back(std::move(instruction)); }

  /// Returns false unless the line starts or ends a body.
  bool readControl(Line& line) {
    const Open inner = open_.back();
    if (line.accept("if")) {
      const If branch{line.operand(), plan_.add(), plan_.add()};
      append(branch);
      open_.push_back({branch.then, "if", branch.otherwise});
    } else if (inner.otherwise && line.accept("else")) {
      open_.back() = {*inner.otherwise, "if"};
    } else if (line.accept("do")) {
      open_.push_back({plan_.add(), "do"});
    } else if (open_.size() == 1 && !plan_.rehearsal && line.accept("rehearse")) {
      open_.push_back({plan_.rehearsal.emplace(plan_.add()), "rehearse"});
    } else if (inner.opener == "do" && line.accept("while")) {
      open_.pop_back();
      Loop loop{inner.body, line.operand()};
      if (line.accept("resident")) {
        loop.resident = line.id(syntax::kKernel);
        loop.copiedKernels = readRest(line.after("with"), +[](Line& rest) { return rest.id(syntax::kKernel); });
      }
      append(loop);
    } else if (inner.opener != "do" && line.accept("end")) {
      line.after(inner.opener);
      open_.pop_back();
    } else {
      return false;
    }
    return true;
  }

  uint32_t readVersion() {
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
    return version;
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
  size_t mostNames_;
  size_t lines_ = 0;
  Plan plan_;
  std::vector<Open> open_{{Plan::kMain}};
};

}  // namespace

Plan extractPlan(std::string_view file) {
  Plan plan = FileReader(file).read();
  if (std::optional<std::string> fault = findFault(plan)) damaged(*fault);
  return plan;
}

}  // namespace pipec::rt
