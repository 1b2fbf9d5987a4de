// Puts a run's columns in the caller's memory: outputs in their buffers, temporaries in a block or from an allocator.
#pragma once

#include <algorithm>
#include <variant>
#include <vector>

#include "runtime/api/Bindings.h"
#include "runtime/api/Program.h"
#include "runtime/machine/Workspace.h"
#include "runtime/values/Error.h"

namespace pipec::rt {

struct TempBlock {
  Address address = 0;
  size_t bytes = 0;
};

struct Allocator {
  pipec_allocate allocate;
  pipec_deallocate deallocate;
  void* user;
  void* stream;
};

/// With neither, temporaries are left to the workspace's pool.
using TempSource = std::variant<std::monostate, TempBlock, Allocator>;

struct BlockTooSmall : Error {
  BlockTooSmall(size_t bytes, const std::string& needed)
      : Error(Kind::Memory,
              "the temporary block has " + std::to_string(bytes) + " bytes, but the run needs " + needed) {}
};

class Placement final : public Placer {
 public:
  Placement(const Program& program, const Bindings& bindings) : program_(program), bindings_(bindings) {}

  /// Starts a run. Nothing may be in place.
  void begin(const TempSource& source);
  /// The size of a block, at any address, that would have served the run so far.
  size_t blockBytesNeeded() const;

  Address place(Buffer buffer, size_t bytes) override;
  void vacate(Address address, size_t bytes) noexcept override;
  Address claimDestination(uint32_t leaf) override;
  /// Whether the run's own kernels write that leaf to the caller's memory.
  bool isWritten(int32_t leaf) const { return std::ranges::count(written_, leaf) > 0; }

 private:
  struct Extent {
    size_t start;
    size_t end;
  };

  bool claim(const Binding& output, size_t bytes);
  Address placeInBlock(const TempBlock& block, size_t bytes);

  const Program& program_;
  const Bindings& bindings_;
  TempSource source_;
  std::vector<Address> claimed_;  ///< The outputs' buffers that hold a column now.
  std::vector<Extent> extents_;   ///< What is in use of the block, in order, from its first aligned byte.
  std::vector<int32_t> written_;
  size_t highWater_ = 0;
};

}  // namespace pipec::rt
