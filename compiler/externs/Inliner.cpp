#include "compiler/externs/Inliner.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <map>
#include <optional>
#include <set>

namespace pipec::externs {
namespace {

using llvm::StringRef;
using Words = llvm::SmallVector<StringRef>;

constexpr int64_t kWordBytes = 4;

/// What stands between two semicolons.
struct Instruction {
  explicit Instruction(StringRef text) {
    for (text = text.trim();; text = text.ltrim()) {
      const StringRef word = llvm::getToken(text, " \t\n:").first;
      const StringRef after = text.drop_front(word.size()).ltrim();
      if (text.starts_with('{') || text.starts_with('}')) {
        braces += text.front();
        text = text.drop_front();
      } else if (after.starts_with(':') && !after.starts_with("::")) {
        braces += word.str() + ':';
        labels.push_back(word);
        text = after.drop_front();
      } else {
        break;
      }
      braces += '\n';
    }
    if (text.starts_with('@')) std::tie(guard, text) = llvm::getToken(text);
    std::tie(opcode, rest) = llvm::getToken(text, " \t\n[{");
    llvm::SplitString(rest, operands, " \t\n,{}[]+");
  }

  /// `ld` of `ld.param.f32`.
  StringRef operation() const { return opcode.split('.').first; }
  bool accessesParameter() const { return opcode.starts_with("ld.param") || opcode.starts_with("st.param"); }

  std::string braces;  ///< And labels, which come before it.
  Words labels;
  StringRef guard, opcode, rest;
  Words operands;
};

std::vector<Instruction> instructionsOf(const Definition& function) {
  std::vector<Instruction> instructions;
  for (const StringRef text : llvm::split(function.body, ';')) instructions.emplace_back(text);
  return instructions;
}

class Inliner {
 public:
  explicit Inliner(const Definition& function) : function_(function) {
    formals_ = function.results;
    llvm::append_range(formals_, function.parameters);
    starts_ = wordStartsOf(formals_);
  }

  /// In terms of the registers `pipe_word<N>`.
  std::string body() && {
    text_ = ".reg .b16 pipe_half;\n.reg .b32 pipe_part;\n.reg .b64 pipe_pair;\n";
    for (const auto [formal, start] : llvm::zip(formals_, starts_)) {
      if (!formal.isRegister) continue;
      emit(".reg {} {}", formal.type, formal.name);
      registerBits_[formal.name] = bitsOfType(formal.type);
      load(formal.type, formal.name, start * kWordBytes);
    }
    for (const Instruction& instruction : instructionsOf(function_)) add(instruction);
    text_ += "pipe_return:\n";
    guard_ = "";
    for (const auto [formal, start] : llvm::zip(function_.results, starts_)) {
      if (formal.isRegister) store(formal.type, formal.name, start * kWordBytes);
    }
    return std::move(text_);
  }

 private:
  /// Each has a line of its own, for those who edit the finished PTX.
  template <class... Args>
  void emit(fmt::format_string<Args...> format, Args&&... args) {
    text_ += guard_ + fmt::format(format, std::forward<Args>(args)...) + ";\n";
  }

  void add(const Instruction& instruction) {
    text_ += instruction.braces;
    guard_ = instruction.guard.empty() ? "" : instruction.guard.str() + ' ';
    if (instruction.opcode.empty()) return;
    if (instruction.opcode == ".reg") noteRegisters(instruction.operands);
    if (instruction.operation() == "ret") return emit("bra pipe_return");
    const auto isOwn = [&](const Formal& formal) {
      return !formal.isRegister && llvm::is_contained(instruction.operands, formal.name);
    };
    const auto formal = std::ranges::find_if(formals_, isOwn);
    if (formal == formals_.end()) {
      Words words;
      llvm::SplitString(instruction.rest, words);
      return emit("{} {}", instruction.opcode.str(), llvm::join(words, " "));
    }
    if (!instruction.accessesParameter()) throw BadPtx("it takes the address of its parameter " + formal->name);
    access(instruction, formal->name, starts_[formal - formals_.begin()] * kWordBytes);
  }

  void noteRegisters(const Words& operands) {
    int64_t bits = 0;
    for (const StringRef word : operands) {
      if (word.starts_with('.')) bits = bitsOfType(word);
      registerBits_[word.split('<').first.str()] = bits;
    }
  }

  /// A number takes the width of its instruction.
  int64_t bitsOf(StringRef operand, int64_t usual) const {
    for (const StringRef name : {operand, operand.rtrim("0123456789")}) {
      if (const auto found = registerBits_.find(name.str()); found != registerBits_.end()) return found->second;
    }
    return usual;
  }

  void access(const Instruction& instruction, const std::string& formal, int64_t byte) {
    const StringRef address = instruction.rest.split('[').second.split(']').first;
    int64_t offset = 0;
    const bool hasOffset = !address.split('+').second.trim().getAsInteger(0, offset);
    Words values = instruction.operands;
    auto* const name = llvm::find(values, formal);
    values.erase(name, name + (hasOffset ? 2 : 1));
    const std::string type = '.' + instruction.opcode.rsplit('.').second.str();
    if (bitsOfType(type) > 64) throw BadPtx("it passes a value of over 64 bits");
    for (const auto [i, value] : llvm::enumerate(values)) {
      const int64_t place = byte + offset + (static_cast<int64_t>(i) * bitsOfType(type) / 8);
      if (value != "_")
        instruction.operation() == "ld" ? load(type, value.str(), place) : store(type, value.str(), place);
    }
  }

  void load(const std::string& type, const std::string& to, int64_t byte) {
    const int64_t bits = bitsOfType(type), word = byte / kWordBytes;
    if (bits == 64) return emit("mov.b64 {}, {{pipe_word{}, pipe_word{}}}", to, word, word + 1);
    const char sign = type[1] == 's' ? 's' : 'u';
    bits == 32 ? emit("mov.b32 pipe_part, pipe_word{}", word)
               : emit("bfe.{}32 pipe_part, pipe_word{}, {}, {}", sign, word, byte % kWordBytes * 8, bits);
    switch (const int64_t width = bitsOf(to, 32)) {
      case 32: return emit("mov.b32 {}, pipe_part", to);
      case 16: return emit("mov.b32 {{{}, pipe_half}}, pipe_part", to);
      default: return emit("cvt.{0}{1}.{0}32 {2}, pipe_part", sign, width, to);
    }
  }

  void store(const std::string& type, const std::string& from, int64_t byte) {
    const int64_t bits = bitsOfType(type), word = byte / kWordBytes;
    if (bits == 64) {
      emit("mov.b64 pipe_pair, {}", from);
      return emit("mov.b64 {{pipe_word{}, pipe_word{}}}, pipe_pair", word, word + 1);
    }
    switch (const int64_t width = bitsOf(from, 32)) {
      case 32: emit("mov.b32 pipe_part, {}", from); break;
      case 16: emit("mov.b32 pipe_part, {{{0}, {0}}}", from); break;
      default: emit("cvt.u32.u{} pipe_part, {}", width, from);
    }
    bits == 32 ? emit("mov.b32 pipe_word{}, pipe_part", word)
               : emit("bfi.b32 pipe_word{0}, pipe_part, pipe_word{0}, {1}, {2}", word, byte % kWordBytes * 8, bits);
  }

  const Definition& function_;
  std::vector<Formal> formals_;  ///< The results, and then the parameters.
  std::vector<int64_t> starts_;
  std::map<std::string, int64_t> registerBits_;  ///< By a name, or the stem of numbered ones.
  std::string guard_, text_;
};

}  // namespace

std::vector<int64_t> wordStartsOf(std::span<const Formal> formals) {
  std::vector<int64_t> starts{0};
  for (const Formal& formal : formals) starts.push_back(starts.back() + ((formal.bytes + kWordBytes - 1) / kWordBytes));
  return starts;
}

std::string inlined(const Definition& function, char sign, const std::string& declarations) {
  const int64_t results = wordStartsOf(function.results).back();
  const int64_t words = results + wordStartsOf(function.parameters).back();
  // The operands stay outside the inner block, whose registers may have their names.
  std::string text = fmt::format("{{\n.reg .b32 pipe_word<{}>;\n", words);
  for (int64_t word = 0; word < words; ++word)
    text += fmt::format("mov.b32 pipe_word{}, {};\n", word, word < results ? "0" : sign + std::to_string(word));
  for (const char c : "{\n" + declarations + Inliner(function).body() + "}\n") text.append(c == sign ? 2 : 1, c);
  for (int64_t word = 0; word < results; ++word) text += fmt::format("mov.b32 {0}{1}, pipe_word{1};\n", sign, word);
  return text + "}";
}

bool onlyComputes(const Definition& function) {
  static const std::set<StringRef> kEffects{"activemask", "atom", "bar", "barrier", "brkpt", "brx",   "call", "cp",
                                            "exit",       "ld",   "ldu", "match",   "red",   "redux", "shfl", "st",
                                            "suld",       "sust", "tex", "tld4",    "trap",  "vote"};
  std::set<StringRef> passed;
  for (const Instruction& instruction : instructionsOf(function)) {
    passed.insert(instruction.labels.begin(), instruction.labels.end());
    if (kEffects.contains(instruction.operation()) && !instruction.accessesParameter()) return false;
    if (instruction.operation() == "bra" && passed.contains(instruction.rest.trim())) return false;
  }
  return true;
}

}  // namespace pipec::externs
