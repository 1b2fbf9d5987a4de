#include "tools/python/native/Blocks.h"

#include <new>
#include <stdexcept>

namespace pipec::python {

rt::Block Blocks::lend(size_t bytes) {
  const rt::Address* address = nullptr;
  withGil([&] {
    auto [owner, start] = allocate(bytes);
    address = &lent_.emplace(start, Block{std::move(owner), bytes}).first->first;
  });
  if (!address) throw std::bad_alloc();
  return {address, [this](const rt::Address* start) { withGil([&] { lent_.extract(*start); }); }};
}

std::pair<Object, rt::Address> Blocks::allocate(size_t bytes) {
  throwIfRaised();
  const Object pair = own(PyObject_CallFunction(allocate_.get(), "ni", static_cast<Py_ssize_t>(bytes), gpu_));
  PyObject* owner = nullptr;
  unsigned long long address = 0;
  unpack(pair.get(), "OK", &owner, &address);
  return {share(owner), address};
}

Object Blocks::locate(const void* column, int64_t count) {
  // The runtime allocates nothing for an empty column.
  if (count == 0) return build("Oii", allocate(0).first.get(), 0, 0);
  const auto address = reinterpret_cast<rt::Address>(column);
  auto block = lent_.upper_bound(address);
  if (block == lent_.begin() || address - (--block)->first >= block->second.bytes) {
    throw std::logic_error("an output is not in the allocator's memory");
  }
  return build("OnL", block->second.owner.get(), static_cast<Py_ssize_t>(address - block->first),
               static_cast<long long>(count));
}

}  // namespace pipec::python
