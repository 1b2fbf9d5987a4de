// A folder of entries, bounded in size, that any number of processes may use at once.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace pipec::cache {

/// A key or an entry: strings of any bytes.
using Fields = std::vector<std::string>;

/// Where pipec keeps what it can make again, if the user has a home. It may not exist yet.
std::optional<std::filesystem::path> userFolder();

/// No fault of the file system is an error: an entry that cannot be written is dropped, and a damaged one is absent.
class Store {
 public:
  Store(std::filesystem::path folder, uint64_t limitBytes) : folder_(std::move(folder)), limitBytes_(limitBytes) {}

  /// The user's own, unless they have turned it off or have no home. Throws `std::invalid_argument` for a wrong
  /// `PIPEC_CACHE_SIZE`.
  static std::optional<Store> ofUser();

  std::optional<Fields> find(const Fields& key) const;
  /// Makes room by dropping the entries that have gone unused the longest.
  void put(const Fields& key, const Fields& entry) const;

 private:
  std::filesystem::path pathOf(const Fields& key) const;

  std::filesystem::path folder_;
  uint64_t limitBytes_;
};

}  // namespace pipec::cache
