// The plan runs on a device that has no memory and runs no kernels. Where the host waits for a result, the device
// makes one up, and the plan runs again for each way of doing that.
#include "compiler/driver/run/Footprint.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "runtime/machine/DryDevice.h"
#include "runtime/machine/Machine.h"
#include "runtime/values/Error.h"

namespace pipec::driver {
namespace {

constexpr int64_t kRoundsOfEachLoop = 3;
/// Each of so many waits in a row is answered independently of the others.
constexpr unsigned kWaitsVaried = 4;
/// More than any device has, and small enough that sums of a few cannot overflow.
constexpr size_t kEndless = size_t{1} << 60;

/// A copy that does not run for long, whatever its kernels are said to yield, and that logs nothing.
rt::Plan tamed(rt::Plan plan, bool mayFail) {
  if (const std::optional<rt::Body> rehearsal = std::exchange(plan.rehearsal, std::nullopt)) {
    const rt::If always{1, *rehearsal, plan.add()};
    plan[rt::Plan::kMain].emplace(plan[rt::Plan::kMain].begin(), always);
  }
  for (rt::Instructions& body : plan.bodies) {
    std::erase_if(body, [&](const rt::Instruction& op) { return !mayFail && std::holds_alternative<rt::Require>(op); });
    for (rt::Instruction& instruction : body) {
      auto* loop = std::get_if<rt::Loop>(&instruction);
      if (!loop) continue;
      const rt::Register rounds{plan.registers++};
      const rt::Register again{plan.registers++};
      rt::Instructions& round = plan[loop->body];
      round.emplace_back(rt::Compute{rounds, rt::Arithmetic::Add, {rounds, 1}});
      round.emplace_back(rt::Compute{again, rt::Arithmetic::Lt, {rounds, kRoundsOfEachLoop}});
      round.emplace_back(rt::Compute{again, rt::Arithmetic::Select, {again, loop->again, 0}});
      loop->again = again;
    }
  }
  return plan;
}

class DryRun final : rt::DryDevice, rt::Placer {
 public:
  DryRun(rt::Plan plan, std::span<const std::optional<Sizes>> inputs, rt::Kernels* real)
      : DryDevice(false, real), plan_(std::move(plan)), inputs_(inputs), machine_(plan_, *this, *this, this) {}
  DryRun(const DryRun&) = delete;
  ~DryRun() override { machine_.end(); }

  /// Not counting the inputs. Each bit of `answers` says whether a wait finds its slots at their most, or at zero.
  size_t peak(unsigned answers) {
    machine_.begin();
    answers_ = answers;
    waits_ = 0;
    peak_ = 0;
    for (size_t i = 0; i < inputs_.size(); ++i) bind(plan_.inputs[i], inputs_[i]);
    try {
      machine_.run();
    } catch (const rt::Error& error) {
      if (error.kind() == rt::Error::Kind::Memory) return kEndless;
    }
    return peak_;
  }

  /// The last run's peak when it first waited, if it did.
  std::optional<size_t> peakAtFirstWait() const { return waits_ > 0 ? std::optional(earlyPeak_) : std::nullopt; }

 private:
  void bind(const rt::Input& input, const std::optional<Sizes>& sizes) {
    if (input.supplied) machine_.set(*input.supplied, sizes.has_value());
    if (!sizes) return;
    const std::vector<rt::Leaf> leaves = leavesOf(input.type);
    for (size_t i = 0; i < leaves.size(); ++i) {
      const int64_t size = sizes->at(i);
      const int itemBytes = pipec::bytesOf(leaves[i].scalar);
      if (const auto* buffer = std::get_if<rt::Buffer>(&input.leaves[i])) {
        machine_.workspace().borrow(*buffer, {{allocate(0), size, itemBytes}, nullptr}, itemBytes);
        longest_ = std::max(longest_, size);
      } else {
        machine_.set(std::get<rt::Register>(input.leaves[i]), size);
      }
    }
  }

  rt::Address place(rt::Buffer, size_t bytes) override {
    if (bytes > kEndless - live_) throw rt::Error(rt::Error::Kind::Memory, "no device is so large");
    peak_ = std::max(peak_, live_ += bytes);
    return allocate(bytes);
  }
  void vacate(rt::Address, size_t bytes) noexcept override { live_ -= bytes; }

  void download(std::span<std::byte> frame, rt::Address) override {
    if (waits_ == 0) earlyPeak_ = peak_;
    const bool most = (answers_ >> (waits_++ % kWaitsVaried) & 1) != 0;
    std::vector<int64_t> slots(plan_.slots, most ? longest_ : 0);
    std::fill_n(slots.begin(), rt::kReservedSlots, 0);
    std::memcpy(frame.data(), slots.data(), frame.size());
  }

  rt::Plan plan_;
  std::span<const std::optional<Sizes>> inputs_;
  int64_t longest_ = 1;
  unsigned answers_ = 0;
  unsigned waits_ = 0;
  size_t live_ = 0;
  size_t peak_ = 0;
  size_t earlyPeak_ = 0;
  rt::Machine machine_;  ///< Last, since making it uses the device.
};

/// `items` is how many of the type there are, inside an array.
void addEvenSizes(Sizes& sizes, const rt::Type& type, std::optional<int64_t> items, int64_t length, int64_t rowLength) {
  if (type.kind == rt::Type::Kind::Scalar) sizes.push_back(items.value_or(0));
  if (type.isArray()) {
    const int64_t own = items ? type.fixedLength().value_or(rowLength) : length;
    sizes.push_back(items && !type.hasLength() ? *items + 1 : own);
    items = items.value_or(1) * own;
  }
  for (const rt::Type& part : type.parts) addEvenSizes(sizes, part, items, length, rowLength);
}

}  // namespace

Sizes sizesOf(const rt::HostValue& value) {
  Sizes sizes;
  for (const auto& leaf : value) {
    const auto* column = std::get_if<rt::HostColumn>(&leaf);
    sizes.push_back(column ? column->count : static_cast<int64_t>(std::get<Word>(leaf)));
  }
  return sizes;
}

Sizes evenSizes(const rt::Type& type, int64_t length, int64_t rowLength) {
  Sizes sizes;
  addEvenSizes(sizes, type, std::nullopt, length, rowLength);
  return sizes;
}

size_t bytesOf(const rt::Type& type, const Sizes& sizes) {
  const std::vector<rt::Leaf> leaves = leavesOf(type);
  size_t bytes = 0;
  for (size_t i = 0; i < leaves.size(); ++i) {
    if (leaves[i].column) bytes += sizes.at(i) * pipec::bytesOf(leaves[i].scalar);
  }
  return bytes;
}

size_t footprint(const rt::Plan& plan, std::span<const std::optional<Sizes>> inputs, rt::Kernels* kernels,
                 Estimate estimate) {
  DryRun run(tamed(plan, /*mayFail=*/estimate == Estimate::Least), inputs, kernels);
  size_t bytes = run.peak(0);
  if (estimate == Estimate::Least) {
    bytes = run.peakAtFirstWait().value_or(bytes);
  } else if (run.peakAtFirstWait()) {
    for (unsigned answers = 1; answers < 1U << kWaitsVaried; ++answers) bytes = std::max(bytes, run.peak(answers));
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (const std::optional<Sizes>& sizes = inputs[i]) bytes += bytesOf(plan.inputs[i].type, *sizes);
  }
  return bytes;
}

}  // namespace pipec::driver
