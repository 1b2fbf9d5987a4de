#include "tools/pipec/lsp/Analysis.h"

#include <utility>

#include "compiler/check/Check.h"

namespace pipec::lsp {

Analysis::Analysis(const Files& files, FilePtr checked) : file(std::move(checked)), survey(file->source) {
  const auto read = [&](const std::string& path) {
    reads.insert(identityOf(path));
    return files.read(path);
  };
  try {
    module = checker::checkScript(file->source, {.read = read, .survey = &survey});
  } catch (const CompileError& error) {
    remarks.assign(error.remarks().begin(), error.remarks().end());
  } catch (const std::exception& error) {
    remarks.push_back({{}, {}, fmt::format("pipec could not check this: {}", error.what())});
  }
}

}  // namespace pipec::lsp
