#include "tools/bench/Compiler.h"

#include <fmt/format.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

namespace pipec::bench {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kItemLine = "type Item = ";
constexpr std::array<std::string_view, 6> kScalarNames{"u8", "u16", "u32", "u64", "f32", "f64"};

std::string read(const fs::path& path) {
  const std::ifstream file(path);
  if (!file) throw std::runtime_error("cannot read " + path.string());
  return (std::ostringstream() << file.rdbuf()).str();
}

std::string quoteForShell(std::string_view word) {
  std::string quoted = "'";
  for (char letter : word) quoted += letter == '\'' ? "'\\''" : std::string(1, letter);
  return quoted + '\'';
}

std::string definitionOf(Item item, const fs::path& jobs) {
  if (item == Item::Record) return read(jobs / "record" / "item.pipe");
  return fmt::format("{}{}", kItemLine, kScalarNames[static_cast<size_t>(item)]);
}

}  // namespace

fs::path Compiler::fileOf(const Program& program, std::string_view extension) const {
  return folder_ / (program.name + std::string(extension));
}

/// A variant's own script if it has one, and otherwise the plain one with another `Item`.
fs::path Compiler::scriptOf(const Program& program) const {
  const fs::path jobs = options_.jobs;
  fs::path plain = jobs / (program.script + ".pipe");
  if (program.variant == Variant::Plain) return plain;
  if (fs::path own = jobs / nameOf(program.variant) / plain.filename(); fs::exists(own)) return own;

  std::string source = read(plain);
  const size_t line = source.find(kItemLine);
  if (line == std::string::npos) throw std::runtime_error(plain.string() + " has no `type Item` to change");
  source.replace(line, source.find('\n', line) - line, definitionOf(program.item, jobs));
  fs::path changed = fileOf(program, ".pipe");
  std::ofstream(changed) << source;
  return changed;
}

void Compiler::compile(const Program& program, std::optional<int> arch) const {
  const fs::path ptx = fileOf(program, ".ptx");
  fs::remove(ptx);
  fs::remove(fileOf(program, ".cubin"));
  std::string command = fmt::format("{} compile {} -o {}", quoteForShell(options_.pipec),
                                    quoteForShell(scriptOf(program).string()), quoteForShell(ptx.string()));
  if (arch) command += fmt::format(" --arch sm_{}", *arch);
  std::istringstream overrides(program.tuning == kDefaultTuning ? "" : program.tuning);
  for (std::string entry; std::getline(overrides, entry, ',');) command += " --tune " + quoteForShell(entry);
  execute(program, command);
}

void Compiler::assemble(const Program& program, int arch) const {
  if (options_.jit) return;
  execute(program, fmt::format("ptxas -arch sm_{} {} -o {}", arch, quoteForShell(fileOf(program, ".ptx").string()),
                               quoteForShell(fileOf(program, ".cubin").string())));
}

void Compiler::execute(const Program& program, const std::string& command) const {
  const fs::path log = fileOf(program, ".log");
  const int status = std::system((command + " 2> " + quoteForShell(log.string())).c_str());
  const std::string message = read(log);
  fs::remove(log);
  if (status != 0) throw std::runtime_error(command + " failed:\n" + message);
}

std::string Compiler::ptxOf(const Program& program) const { return read(fileOf(program, ".ptx")); }

std::string Compiler::codeOf(const Program& program) const {
  return read(fileOf(program, options_.jit ? ".ptx" : ".cubin"));
}

}  // namespace pipec::bench
