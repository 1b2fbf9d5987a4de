#include "compiler/format/Format.h"

#include <algorithm>

#include "tools/data/files/Disk.h"
#include "tools/pipec/Subcommands.h"

namespace pipec::cli {
namespace {

ExitStatus formatFile(const std::string& path, bool onlyChecks) {
  const bool isStream = path == data::kStandardStream;
  const Source script = isStream ? readSource(stdin, "<stdin>") : readSource(path);
  const std::string text = format::formatted(script);
  if (onlyChecks) {
    if (text == script.text) return kSuccess;
    fmt::print("{} is not formatted\n", script.path);
    return kScriptError;
  }
  if (isStream) {
    fmt::print("{}", text);
  } else if (text != script.text) {
    data::FileBatch file;
    file.add(path, text);
    file.commit();
  }
  return kSuccess;
}

}  // namespace

ExitStatus formatFiles(const Options& options) {
  if (options.files.empty()) return formatFile(std::string(data::kStandardStream), options.onlyChecks);
  ExitStatus worst = kSuccess;
  for (const std::string& path : options.files) {
    try {
      worst = std::max(worst, formatFile(path, options.onlyChecks));
    } catch (const std::exception&) {
      worst = std::max(worst, reportFailure("pipec: "));
    }
  }
  return worst;
}

}  // namespace pipec::cli
