#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>
#include <thread>

#include "compiler/driver/cache/BuildId.h"
#include "compiler/driver/cache/Store.h"

namespace pipec::cache {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t kLimitBytes = 256 << 10;

class CacheStore : public testing::Test {
 protected:
  void TearDown() override { fs::remove_all(folder); }

  std::vector<fs::path> files() const {
    std::vector<fs::path> found;
    for (const auto& entry : fs::recursive_directory_iterator(folder)) {
      if (entry.is_regular_file()) found.push_back(entry.path());
    }
    return found;
  }

  const fs::path folder = fs::path(testing::TempDir()) / ("pipec-cache-" + std::to_string(getpid()));
  const Store store{folder, kLimitBytes};
};

TEST_F(CacheStore, KeepsAnyBytesUnderExactlyTheirKey) {
  const Fields entry{"", std::string("a\0\r\xff", 4), ""};
  store.put({"ab", "c"}, entry);
  EXPECT_EQ(store.find({"ab", "c"}), entry);
  EXPECT_EQ(store.find({"a", "bc"}), std::nullopt);
}

TEST_F(CacheStore, NoticesEveryFlippedByteAndEveryCut) {
  store.put({"key"}, {"one", "two"});
  const fs::path file = files().at(0);
  std::string whole(fs::file_size(file), '\0');
  std::ifstream(file).read(whole.data(), std::ssize(whole));
  const auto isFoundAs = [&](const std::string& bytes) {
    std::ofstream(file) << bytes;
    return store.find({"key"}).has_value();
  };
  for (size_t i = 0; i < whole.size(); ++i) {
    std::string flipped = whole;
    flipped[i] ^= 1;
    EXPECT_FALSE(isFoundAs(flipped)) << i;
    EXPECT_FALSE(isFoundAs(whole.substr(0, i))) << i;
  }
  EXPECT_TRUE(isFoundAs(whole));
}

TEST_F(CacheStore, StaysBoundedAndKeepsWhatIsUsed) {
  store.put({"favourite"}, {"x"});
  for (int i = 0; i < 300; ++i) {
    // The clock of the file system is too coarse to order these by itself.
    for (const fs::path& file : files()) fs::last_write_time(file, fs::last_write_time(file) - std::chrono::seconds(1));
    ASSERT_TRUE(store.find({"favourite"})) << i;
    store.put({std::to_string(i)}, {std::string(4000, 'x')});
  }
  store.put({"too large"}, {std::string(kLimitBytes, 'x')});
  uint64_t bytes = 0;
  for (const fs::path& file : files()) bytes += fs::file_size(file);
  EXPECT_LE(bytes, kLimitBytes);
  EXPECT_GT(bytes, kLimitBytes / 2);
}

TEST_F(CacheStore, ReadersSeeOneWritersWholeEntry) {
  store.put({"key"}, {std::string(5000, 'a')});
  const Store roomy(folder, 100 * kLimitBytes);
  const auto race = [&](char letter) {
    for (int i = 0; i < 100; ++i) {
      roomy.put({"key"}, {std::string(5000, letter)});
      const std::optional<Fields> found = roomy.find({"key"});
      ASSERT_TRUE(found);
      EXPECT_EQ(found->at(0), std::string(5000, found->at(0).at(0)));
    }
  };
  {
    const std::jthread first(race, 'b');
    const std::jthread second(race, 'c');
  }
  EXPECT_EQ(files().size(), 1U);
}

TEST(BuildId, IsFound) { EXPECT_EQ(buildId().size(), 20U); }

}  // namespace
}  // namespace pipec::cache
