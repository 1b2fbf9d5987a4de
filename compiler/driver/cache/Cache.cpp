// Which files a script imports is known only once it has been checked. So the key covers all else, and an entry lists
// the imports, to be read again and compared.
#include "compiler/driver/cache/Cache.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <system_error>

#include "compiler/backend/Jit.h"
#include "compiler/backend/Libdevice.h"
#include "compiler/driver/cache/BuildId.h"
#include "compiler/driver/cache/Store.h"
#include "compiler/externs/Nvrtc.h"
#include "compiler/ir/Module.h"
#include "runtime/plan/PlanText.h"

namespace pipec::cache {
namespace {

/// An entry's first fields. The path and the text of each import follow.
enum Field : uint8_t { kPlan, kCode, kFirstImport };

std::optional<std::string> contentsOf(const std::string& path) {
  try {
    return readSource(path).text;
  } catch (const std::system_error&) {
    return std::nullopt;
  }
}

/// Of a file that is too large to read each time.
std::string identityOf(const std::filesystem::path& path) {
  std::error_code absent;
  return fmt::format("{} {}", std::filesystem::canonical(path, absent).string(),
                     std::filesystem::file_size(path, absent));
}

/// Has the script's path, which run-time errors show.
Fields keyOf(const Source& script, const CompileOptions& options) {
  // Names every option, so that this stops compiling when there is a new one.
  const auto& [target, arch, fuse, fastMath, debug, quick, tuning, seed, cache, part, split, params, layouts, imports] =
      options;
  Fields key{std::string(buildId()), script.path, script.text,
             fmt::format("{} {} {} {} {}", static_cast<int>(target), fuse, fastMath, debug, quick)};
  if (target == Target::Gpu) {
    key.insert(key.end(), {std::to_string(arch), contentsOf(backend::libdevicePath()).value_or(""),
                           identityOf(externs::nvrtcPath())});
  } else {
    key.push_back(backend::hostProcessor());
  }
  key.push_back(fmt::format("{} {}", static_cast<int>(part), fmt::join(split, " ")));
  const auto& [evenInputs, stridedInputs, codedInputs, evenOutputs] = layouts;
  key.push_back(fmt::format("{} {} {} {} {}", evenInputs, stridedInputs, codedInputs, evenOutputs, params));
  key.insert(key.end(), tuning.begin(), tuning.end());
  return key;
}

/// Those of the entry, if they are all as the options or else the disk has them.
std::optional<std::vector<Source>> unchangedImports(const Fields& entry, const CompileOptions& options) {
  std::vector<Source> imports;
  for (size_t i = kFirstImport; i + 1 < entry.size(); i += 2) {
    const auto known = std::ranges::find(options.imports, entry[i], &Source::path);
    if ((known == options.imports.end() ? contentsOf(entry[i]) : known->text) != entry[i + 1]) return std::nullopt;
    imports.push_back({entry[i], entry[i + 1]});
  }
  return imports;
}

Executable buildAnew(const Source& script, const CompileOptions& options) {
  std::vector<Source> imports;
  Executable built = build(checkedIr(script, options, &imports), options);
  built.imports = std::move(imports);
  return built;
}

}  // namespace

Executable findOrBuild(const Source& script, const CompileOptions& options) {
  const std::optional<Store> store = options.cache && !buildId().empty() ? Store::ofUser() : std::nullopt;
  if (!store) return buildAnew(script, options);

  const Fields key = keyOf(script, options);
  if (std::optional<Fields> entry = store->find(key)) {
    if (auto imports = unchangedImports(*entry, options)) {
      return {options.target, rt::extractPlan(entry->at(kPlan)), std::move(entry->at(kCode)), *std::move(imports)};
    }
  }
  Executable built = buildAnew(script, options);
  Fields entry{rt::embedPlan(built.plan, ""), built.code};
  for (const Source& import : built.imports) entry.insert(entry.end(), {import.path, import.text});
  store->put(key, entry);
  return built;
}

}  // namespace pipec::cache
