#include "compiler/explain/Report.h"

#include <fmt/format.h>

#include "compiler/syntax/Utf8.h"

namespace pipec::explain {
namespace {

std::string counted(size_t count, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", count, count == 1 ? one : many);
}

std::string amountOf(const Traffic& traffic) {
  constexpr std::string_view kUnits[] = {"position", "access", "kept item", "slot"};
  return fmt::format("{} per {}", counted(traffic.bytes, "byte", "bytes"), kUnits[static_cast<size_t>(traffic.per)]);
}

std::string shown(const ir::SourceLine& line) { return fmt::format("{}:{} | {}\n", line.file, line.number, line.text); }

std::string loopsOf(const Step& step) {
  std::string text;
  for (const InnerLoop& loop : step.loops) {
    const std::string indent(2 * loop.depth, ' ');
    text += fmt::format("{}for each: {}\n", indent, loop.text);
    if (!loop.repeats.empty()) text += fmt::format("{}  recomputed {}\n", indent, loop.repeats);
  }
  return text;
}

/// Graphviz reads `&lt;` and its like in any string, and has no way to write a control character.
std::string_view escaped(std::string_view character) {
  switch (character.front()) {
    case '"': return "\\\"";
    case '\\': return "\\\\";
    case '&': return "&amp;";
    case '\n': return "\\l";
    case '\t': return " ";
    default: return static_cast<unsigned char>(character.front()) < ' ' ? "?" : character;
  }
}

/// Graphviz refuses a string of over 16 KB, but joins those that have a `+` between them.
std::string quoted(std::string_view text) {
  constexpr size_t kCharactersInAString = 800;
  std::string strings = "\"";
  for (size_t count = 1; !text.empty(); ++count) {
    const std::optional<utf8::Character> character = utf8::decode(text);
    const size_t bytes = character ? character->bytes : 1;
    strings += character ? escaped(text.substr(0, bytes)) : "?";
    text.remove_prefix(bytes);
    if (count % kCharactersInAString == 0) strings += "\" + \"";
  }
  return strings + '"';
}

}  // namespace

std::string toText(const Step& step, size_t number) {
  std::string text = fmt::format("step {}: {}{}\n", number, step.title, step.repeated ? ", in a loop" : "");
  for (const ir::SourceLine& line : step.lines) text += "  " + shown(line);
  text += loopsOf(step);
  for (const Traffic& read : step.reads) text += fmt::format("  reads {}: {}\n", read.array, amountOf(read));
  for (const Traffic& write : step.writes) text += fmt::format("  writes {}: {}\n", write.array, amountOf(write));
  for (const std::string& note : step.notes) text += fmt::format("  note: {}\n", note);
  for (const std::string& reason : step.waits) text += fmt::format("  then the host waits, {}\n", reason);
  return text;
}

std::string toText(const Report& report) {
  std::string text;
  size_t number = 0, kernels = 0, temporaries = 0, waits = 0;
  for (const Step& step : report.steps) {
    text += toText(step, ++number) + '\n';
    kernels += step.kernels;
    temporaries += step.temporaries.size();
    waits += step.waits.size();
  }
  return text + fmt::format("{}, {}, {} before the end\n", counted(kernels, "kernel", "kernels"),
                            counted(temporaries, "temporary", "temporaries"),
                            counted(waits, "host wait", "host waits"));
}

std::string toDot(const Report& report) {
  std::string text = "digraph pipe {\n  node [fontname=monospace]\n";
  for (size_t number = 1; number <= report.steps.size(); ++number) {
    const Step& step = report.steps[number - 1];
    std::string label = fmt::format("step {}: {}\n", number, step.title);
    for (const ir::SourceLine& line : step.lines) label += shown(line);
    label += loopsOf(step);
    for (const std::string& reason : step.waits) label += "then the host waits, " + reason + '\n';
    // No array's name starts with a digit, so none clashes with a step's.
    text += fmt::format("  {} [shape=box, label={}]\n", number, quoted(label));
    if (number > 1) text += fmt::format("  {} -> {} [style=dotted]\n", number - 1, number);
    for (const Traffic& read : step.reads)
      text += fmt::format("  {} -> {} [label={}]\n", quoted(read.array), number, quoted(amountOf(read)));
    for (const Traffic& write : step.writes)
      text += fmt::format("  {} -> {} [label={}]\n", number, quoted(write.array), quoted(amountOf(write)));
    for (const std::string& name : step.temporaries) text += fmt::format("  {} [style=dashed]\n", quoted(name));
  }
  return text + "}\n";
}

}  // namespace pipec::explain
