#include "compiler/externs/Cuda.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

#include <algorithm>

#include "compiler/externs/Diagnostics.h"
#include "compiler/externs/Glue.h"
#include "compiler/externs/Includes.h"
#include "compiler/externs/Nvrtc.h"
#include "compiler/syntax/Recovery.h"

namespace pipec::externs {
namespace {

using llvm::StringRef;

/// Each is a line of the log, and then the source's line and a caret, which are indented by two.
std::vector<Remark> errorsIn(const std::string& log) {
  const llvm::Regex heading(R"(^(.*)\(([0-9]+)\): (catastrophic )?error[^:]*: (.*)$)");
  std::vector<Remark> errors;
  StringRef above;
  for (const StringRef line : llvm::split(log, '\n')) {
    if (llvm::SmallVector<StringRef> parts; heading.match(line, &parts)) {
      errors.push_back({parts[1].str(), {0, 1, 1, {}}, parts[4].str()});
      parts[2].getAsInteger(10, errors.back().position.line);
    } else if (line.trim() == "^" && !errors.empty() && errors.back().position.sourceLine.empty()) {
      errors.back().position.column = std::max<size_t>(line.find('^'), 2) - 1;
      errors.back().position.sourceLine = above.substr(2);
    }
    above = line;
  }
  return errors;
}

CompileError inSource(const Remark& error) { return {error.path, error.position, "cuda", error.message}; }

[[noreturn]] void report(const ir::Extern& declared, const Glue& glue, const std::string& log) {
  const std::vector<Remark> logged = errorsIn(log);
  if (logged.empty()) refuse(declared, kUnusable, declared.files.front().path, StringRef(log).trim());
  if (const Remark& first = logged.front(); first.path == Glue::kFile) {
    const bool isExpected =
        first.position.line <= glue.complaints.size() && !glue.complaints[first.position.line - 1].empty();
    disagree(declared, isExpected ? glue.complaints[first.position.line - 1] : first.message);
  }
  CompileError all = inSource(logged.front());
  for (const Remark& error : std::span(logged).first(std::min(logged.size(), kMaxErrors)).subspan(1)) {
    if (error.path != Glue::kFile) all.append(inSource(error));
  }
  all.addNote(declared.script, declared.position, "declared here");
  throw std::move(all);
}

}  // namespace

CompiledCuda compileCuda(const ir::Extern& declared, int arch) {
  std::vector<Source> headers = hostHeaders();
  for (size_t i = 0; i < declared.files.size(); ++i) headers.push_back({headerName(i), asHeader(declared.files, i)});
  const Glue glue = glueFor(declared);
  const Source program{fmt::format("{}/program", kNowhere),
                       fmt::format("#include \"{}\"\n{}", headerName(0), glue.text)};
  NvrtcResult result = runNvrtc(program, headers, declared.result ? "" : '&' + declared.symbol, arch);
  if (!result.ptx) report(declared, glue, result.log);
  return {*std::move(result.ptx), declared.result ? std::string(Glue::kFunction) : result.kernel};
}

}  // namespace pipec::externs
