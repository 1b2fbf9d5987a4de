// Which files a script imports is known only once it has been checked. So the key covers all else, and an entry lists
// the imports, to be read again and compared.
#include "compiler/driver/cache/Cache.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <system_error>

#include "compiler/backend/Jit.h"
#include "compiler/backend/Libdevice.h"
#include "compiler/driver/cache/BuildId.h"
#include "compiler/driver/cache/Store.h"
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

/// Has the script's path, which run-time errors show.
Fields keyOf(const Source& script, const CompileOptions& options) {
  // Names every option, so that this stops compiling when there is a new one.
  const auto& [target, arch, fuse, fastMath, debug, quick, tuning, seed, cache, part, split] = options;
  Fields key{std::string(buildId()), script.path, script.text,
             fmt::format("{} {} {} {} {}", static_cast<int>(target), fuse, fastMath, debug, quick)};
  if (target == Target::Gpu) {
    key.insert(key.end(), {std::to_string(arch), contentsOf(backend::libdevicePath()).value_or("")});
  } else {
    key.push_back(backend::hostProcessor());
  }
  key.push_back(fmt::format("{} {}", static_cast<int>(part), fmt::join(split, " ")));
  key.insert(key.end(), tuning.begin(), tuning.end());
  return key;
}

bool importsAreUnchanged(const Fields& entry) {
  for (size_t i = kFirstImport; i + 1 < entry.size(); i += 2) {
    if (contentsOf(entry[i]) != entry[i + 1]) return false;
  }
  return true;
}

}  // namespace

Executable findOrBuild(const Source& script, const CompileOptions& options) {
  std::vector<Source> imports;
  const auto buildAnew = [&] { return build(checkedIr(script, options, &imports), options); };
  const std::optional<Store> store = options.cache && !buildId().empty() ? Store::ofUser() : std::nullopt;
  if (!store) return buildAnew();

  const Fields key = keyOf(script, options);
  if (std::optional<Fields> entry = store->find(key); entry && importsAreUnchanged(*entry)) {
    return {options.target, rt::extractPlan(entry->at(kPlan)), std::move(entry->at(kCode))};
  }
  Executable built = buildAnew();
  Fields entry{rt::embedPlan(built.plan, ""), built.code};
  for (const Source& import : imports) entry.insert(entry.end(), {import.path, import.text});
  store->put(key, entry);
  return built;
}

}  // namespace pipec::cache
