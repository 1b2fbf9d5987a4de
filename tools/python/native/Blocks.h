// GPU memory from the pool of the caller's own library. A result in it is one of that library's arrays like any other,
// and the large temporaries of a run are free for the library's next use.
#pragma once

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "runtime/machine/MemoryPool.h"
#include "tools/python/native/Objects.h"

namespace pipec::python {

class Blocks {
 public:
  /// `allocate(bytes, gpu)` gives a block and its address. Dropping the block frees it, in the stream's order.
  /// Unless it `keeps` blocks, it drops each as soon as a run has no use for it.
  Blocks(Object allocate, int gpu, bool keeps);
  Blocks(const Blocks&) = delete;

  /// It must not outlive this. Neither making nor dropping it needs the GIL.
  rt::Block lend(size_t bytes);

  /// From now on frees no block, if it keeps any, since a graph may use them at any time.
  void keepAll() { keepsAll_ = keeps_; }

  /// The block that holds a column, the column's offset in it, and `count`.
  Object locate(const void* column, int64_t count);

 private:
  struct Block {
    Object owner;
    size_t bytes;
    bool isShared = false;  ///< With a result.
  };
  using Table = std::map<rt::Address, Block>;

  Table::iterator obtain(size_t bytes);
  void reclaim(Table::iterator block) noexcept;
  std::pair<Object, rt::Address> allocate(size_t bytes);

  Object allocate_;
  int gpu_;
  bool keeps_;
  bool keepsAll_ = false;
  Table held_;
  /// Small temporaries, oldest first, kept because asking Python for one takes longer than a launch.
  std::vector<Table::iterator> idle_;
};

}  // namespace pipec::python
