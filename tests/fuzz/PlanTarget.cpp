// A compiled file is refused, or its plan reads back as it is written, and runs without a stray access to memory.
#include <algorithm>
#include <array>
#include <typeinfo>
#include <utility>

#include "compiler/devices/host/HostDevice.h"
#include "runtime/api/Call.h"
#include "runtime/plan/PlanText.h"
#include "runtime/values/Error.h"
#include "tests/fuzz/Target.h"

namespace pipec::fuzz {
namespace {

using namespace rt;

constexpr size_t kMostBytes = 1 << 16;
constexpr int kMostRounds = 100;

/// As `i64`, the offsets of rows of one item each.
constexpr std::array<int64_t, 3> kItems{0, 1, 2};

/// Its blocks come from the heap, where ASan guards them.
class SmallDevice final : public host::HostDevice {
 public:
  std::string_view kind() const override { return "cpu"; }
  bool sharesHostMemory() const override { return false; }

 private:
  std::byte* obtain(size_t bytes) override {
    return bytes > kMostBytes ? throw std::bad_alloc() : new std::byte[bytes]();
  }
  void discard(std::byte* block) noexcept override { delete[] block; }
};

/// Each writes its number of blocks to the frame, so that a plan can choose what it reads.
class IdleKernels final : public Kernels {
 public:
  explicit IdleKernels(const Plan& plan) : slots_(plan.slots), clock_(plan.kernels.size() - 1) {}

  int64_t residency(uint32_t kernel) override {
    if (kernel == clock_ && ++rounds_ % kMostRounds == 0) throw Error(Error::Kind::Run, "the plan goes on too long");
    return 2;
  }

  void launch(uint32_t, Grid grid, std::span<const Word> arguments) override {
    std::ranges::fill(std::span(reinterpret_cast<Word*>(arguments[0]), slots_).subspan(kReservedSlots), grid.blocks);
  }

 private:
  uint32_t slots_;
  size_t clock_;
  int rounds_ = 0;
};

/// A sound plan may loop for ever, so in each round it is made to ask about a last kernel, which keeps count.
Plan withClock(Plan plan) {
  const Residency tick{{plan.registers++}, static_cast<uint32_t>(plan.kernels.size())};
  plan.kernels.emplace_back();
  for (const Instructions& body : std::vector(plan.bodies)) {
    for (const Instruction& instruction : body) {
      if (const auto* loop = std::get_if<Loop>(&instruction)) plan[loop->body].emplace_back(tick);
    }
  }
  return plan;
}

/// The runtime reports a plan that makes no sense as a plain `logic_error`. Those of the C++ library are faults.
template <typename Action>
void allowingErrors(Action action) {
  try {
    action();
  } catch (const Error&) {
  } catch (const std::logic_error& error) {
    require(typeid(error) == typeid(std::logic_error), error.what());
  }
}

HostValue sampleOf(const Type& type) {
  HostValue value;
  for (const Leaf leaf : leavesOf(type)) {
    const HostColumn column{reinterpret_cast<const std::byte*>(kItems.data()), kItems.size(), bytesOf(leaf.scalar)};
    value.push_back(leaf.column ? HostValue::value_type(column) : Word{kItems.back()});
  }
  return value;
}

std::shared_ptr<const Program> load(const Plan& plan) {
  const auto kernels = [&](const Device&) { return std::make_shared<IdleKernels>(plan); };
  return std::make_shared<Program>(plan, Loaded{"cpu", -1, [] { return std::make_shared<SmallDevice>(); }, kernels});
}

void runAsTheCommandDoes(const Plan& plan) {
  const std::shared_ptr<const Program> program = load(plan);
  Call call(program, program->loaded().openDevice());
  Device& device = *call.device();
  const auto fetch = [&](uint32_t output) { download(device, plan.outputs[output].type, call.takeValue(output)); };
  call.setPrinter(fetch);
  for (uint32_t i = 0; i < plan.inputs.size(); ++i) {
    call.bindings().setValue(i, upload(device, plan.inputs[i].type, sampleOf(plan.inputs[i].type)));
  }
  call.start();
  call.finish();
  for (uint32_t i = 0; i < plan.outputs.size(); ++i) {
    if (!plan.outputs[i].name.empty()) fetch(i);
  }
}

/// Without room of their own, the outputs stay with the call.
void runOnce(Call& call, bool withRoom) {
  const Interface& interface = call.program().interface();
  std::vector columns(interface.leaves().size(), kItems);
  call.bindings().reset();
  for (int32_t leaf = 0; leaf < std::ssize(columns); ++leaf) {
    const pipec_leaf_info& info = interface.leaves()[leaf];
    const bool isInput = leaf < interface.firstOutputLeaf();
    const Column column{reinterpret_cast<Address>(columns[leaf].data()), kItems.size(), info.item_bytes};
    if (isInput) {
      isColumn(info) ? call.bindings().setInput(leaf, column, 0) : call.bindings().setScalar(leaf, &kItems.back());
    } else if (withRoom) {
      allowingErrors([&] { call.bindings().setOutput(leaf, column, 0); });
    }
  }
  allowingErrors([&] { call.tempBytes(); });
  call.start();
  call.finish();
  std::vector<Word> items(kItems.size());
  for (int32_t leaf = interface.firstOutputLeaf(); leaf < std::ssize(columns); ++leaf) {
    allowingErrors([&] { call.read(leaf, items.data(), kItems.size()); });
  }
}

void runAsTheCApiDoes(const Plan& plan) {
  Call call(load(plan), nullptr);
  for (const bool withRoom : {false, true}) allowingErrors([&] { runOnce(call, withRoom); });
}

void test(std::string_view file) {
  Plan plan;
  try {
    plan = extractPlan(file);
  } catch (const Error& error) {
    return require(error.kind() == Error::Kind::File, error.what());
  }
  requireSame(toString(plan), toString(extractPlan(embedPlan(plan, ""))), "writing and reading");
  plan = withClock(std::move(plan));
  allowingErrors([&] { runAsTheCommandDoes(plan); });
  allowingErrors([&] { runAsTheCApiDoes(plan); });
}

}  // namespace
}  // namespace pipec::fuzz

int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  pipec::fuzz::test(pipec::fuzz::textOf(bytes, size));
  return 0;
}
