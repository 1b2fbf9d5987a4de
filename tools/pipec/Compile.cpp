#include <filesystem>

#include "compiler/ir/Module.h"
#include "tools/data/files/Disk.h"
#include "tools/data/files/Refusal.h"
#include "tools/pipec/DeviceHeader.h"
#include "tools/pipec/Header.h"
#include "tools/pipec/Program.h"
#include "tools/pipec/Subcommands.h"

namespace pipec::cli {
namespace {

std::string escapeForMake(const std::string& path) {
  std::string escaped;
  size_t backslashes = 0;
  for (const char letter : std::filesystem::absolute(path).lexically_normal().string()) {
    if (letter == '\n' || letter == '\r') data::refuse("--depfile cannot name a file whose path has a line break");
    // A backslash stands for itself, unless it comes before something that it could escape.
    if (std::string_view(" \t#:").find(letter) != std::string_view::npos) escaped.append(backslashes + 1, '\\');
    backslashes = letter == '\\' ? backslashes + 1 : 0;
    if (letter == '$') escaped += '$';
    escaped += letter;
  }
  return escaped;
}

std::string makeRule(const Options& options, const std::vector<Source>& imports) {
  std::string rule = escapeForMake(options.compiledPath) + ": " + escapeForMake(options.script);
  for (const Source& import : imports) rule += ' ' + escapeForMake(import.path);
  return rule + '\n';
}

std::string deviceHeaderOf(std::vector<ir::Export> exports, const Options& options) {
  if (exports.empty()) data::refuse("--device-header: {} has no `export fn`", options.script);
  std::vector<DeviceFunction> functions;
  for (ir::Export& function : exports) functions.push_back(compileExport(std::move(function), options.compile));
  return makeDeviceHeader(std::filesystem::path(options.deviceHeaderPath).stem(), functions, options.compile.arch);
}

}  // namespace

void compile(const Options& options) {
  if (!options.headerPath.empty() && options.stage != Stage::Ptx) {
    data::refuse("--header needs a compiled file, and --emit stops before there is one");
  }
  const Source script = readScript(options);
  std::vector<Source> imports;
  std::vector<ir::Export> exports;
  const std::string text = emit(checkedIr(script, options.compile, &imports, &exports), options.stage, options.compile);

  data::FileBatch files;
  if (!options.compiledPath.empty()) files.add(options.compiledPath, text);
  if (!options.headerPath.empty()) {
    files.add(options.headerPath, makeHeader(std::filesystem::path(options.headerPath).stem().string(), text));
  }
  if (!options.deviceHeaderPath.empty())
    files.add(options.deviceHeaderPath, deviceHeaderOf(std::move(exports), options));
  if (!options.depfilePath.empty()) files.add(options.depfilePath, makeRule(options, imports));
  files.commit();
  if (options.compiledPath.empty() && options.deviceHeaderPath.empty()) fmt::print("{}", text);
}

}  // namespace pipec::cli
