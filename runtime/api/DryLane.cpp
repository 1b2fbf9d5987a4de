#include "runtime/api/Lane.h"
#include "runtime/values/Error.h"

namespace pipec::rt {
namespace {

class DryLane final : public Lane, Device, Kernels {
 public:
  explicit DryLane(Lane& real) : real_(real) {}

  Device& device() override { return *this; }
  Kernels& kernels() override { return *this; }
  void copy(const ColumnCopy&) override {}
  void gather(const ColumnCopy&) override {}
  void put(std::span<const WordCopy>) override {}
  void check(const OffsetsCheck&) override {}

 private:
  std::string_view kind() const override { return "dry"; }
  bool sharesHostMemory() const override { return real_.device().sharesHostMemory(); }
  // Blocks need only be told apart.
  Address allocate(size_t) override { return next_ += kSpacing; }
  void release(Address, size_t) noexcept override {}
  void zero(Address, size_t) override {}
  void copy(Address, const Column&, size_t) override {}
  void upload(Address, std::span<const std::byte>) override {}
  void download(std::span<std::byte>, Address) override {
    throw Error(Error::Kind::Call,
                "the run must wait for the device, so its temporary memory cannot be known beforehand: use an "
                "allocator, or the call's own pool");
  }

  int64_t residency(uint32_t kernel) override { return real_.kernels().residency(kernel); }
  void launch(uint32_t, int64_t, std::span<const Word>) override {}

  static constexpr Address kSpacing = Address{1} << 32;

  Lane& real_;
  Address next_ = Address{1} << 63;
};

}  // namespace

std::shared_ptr<Lane> makeDryLane(Lane& real) { return std::make_shared<DryLane>(real); }

}  // namespace pipec::rt
