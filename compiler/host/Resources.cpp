#include "compiler/host/Resources.h"

#include <sched.h>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

namespace pipec::host {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t kUnlimited = std::numeric_limits<uint64_t>::max();
constexpr uint64_t kMaxThreads = 1024;

/// Nothing for `max` and `-1`, which is how control groups spell the absence of a limit.
std::optional<uint64_t> parseNumber(std::string_view text) {
  uint64_t number = 0;
  auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

std::optional<uint64_t> numberAt(const fs::path& file, int position = 0) {
  std::ifstream stream(file);
  std::string word;
  for (int i = 0; i <= position; ++i) stream >> word;
  return stream ? parseNumber(word) : std::nullopt;
}

std::optional<uint64_t> numberAfter(const fs::path& file, std::string_view key) {
  std::ifstream stream(file);
  for (std::string word; stream >> word;) {
    if (word == key && stream >> word) return parseNumber(word);
  }
  return std::nullopt;
}

/// The folders of this process's control group and its ancestors, any of which may set a limit. A first-version
/// hierarchy is named after its controller, and the second-version one has no name.
std::vector<fs::path> controlGroups(const std::string& hierarchy) {
  std::vector<fs::path> folders{fs::path("/sys/fs/cgroup") / hierarchy};
  std::ifstream stream("/proc/self/cgroup");
  for (std::string id, controllers, group;
       std::getline(stream, id, ':') && std::getline(stream, controllers, ':') && std::getline(stream, group);) {
    if (("," + controllers + ",").find("," + hierarchy + ",") == std::string::npos) continue;
    for (const fs::path& name : fs::path(group).relative_path()) folders.push_back(folders.back() / name);
    break;
  }
  return folders;
}

uint64_t processorsIn(std::optional<uint64_t> quota, std::optional<uint64_t> period) {
  return quota && period > 0U ? (*quota + *period - 1) / *period : kUnlimited;
}

uint64_t processorQuota() {
  uint64_t least = kUnlimited;
  for (const fs::path& group : controlGroups("")) {
    least = std::min(least, processorsIn(numberAt(group / "cpu.max", 0), numberAt(group / "cpu.max", 1)));
  }
  for (const fs::path& group : controlGroups("cpu")) {
    least = std::min(least, processorsIn(numberAt(group / "cpu.cfs_quota_us"), numberAt(group / "cpu.cfs_period_us")));
  }
  return least;
}

uint64_t processorsInAffinityMask() {
  cpu_set_t mask;
  if (sched_getaffinity(0, sizeof mask, &mask) != 0) return std::thread::hardware_concurrency();
  return static_cast<uint64_t>(CPU_COUNT(&mask));
}

struct MemoryController {
  const char* hierarchy;
  const char* limitFile;
  const char* usageFile;
  const char* activeCacheKey;
  const char* inactiveCacheKey;
};

constexpr MemoryController kMemoryControllers[] = {
    {"", "memory.max", "memory.current", "active_file", "inactive_file"},
    {"memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_active_file", "total_inactive_file"},
};

uint64_t roomIn(const fs::path& group, const MemoryController& controller) {
  std::optional<uint64_t> limit = numberAt(group / controller.limitFile);
  if (!limit) return kUnlimited;
  // Cached files count as used, but are dropped before anything is killed.
  uint64_t cache = numberAfter(group / "memory.stat", controller.activeCacheKey).value_or(0) +
                   numberAfter(group / "memory.stat", controller.inactiveCacheKey).value_or(0);
  uint64_t used = numberAt(group / controller.usageFile).value_or(0);
  used -= std::min(used, cache);
  return *limit - std::min(*limit, used);
}

}  // namespace

unsigned usableThreads() {
  const char* chosen = std::getenv("PIPEC_THREADS");
  uint64_t threads = parseNumber(chosen ? chosen : "").value_or(0);
  if (threads == 0) threads = std::min(processorsInAffinityMask(), processorQuota());
  return static_cast<unsigned>(std::clamp<uint64_t>(threads, 1, kMaxThreads));
}

size_t availableMemory() {
  std::optional<uint64_t> kibibytes = numberAfter("/proc/meminfo", "MemAvailable:");
  uint64_t least = kibibytes ? *kibibytes * 1024 : kUnlimited;
  for (const MemoryController& controller : kMemoryControllers) {
    for (const fs::path& group : controlGroups(controller.hierarchy))
      least = std::min(least, roomIn(group, controller));
  }
  return least;
}

}  // namespace pipec::host
