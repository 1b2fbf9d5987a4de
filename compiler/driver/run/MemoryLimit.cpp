#include "compiler/driver/run/MemoryLimit.h"

#include <algorithm>
#include <map>
#include <utility>

#include "compiler/driver/run/Job.h"
#include "compiler/syntax/Diagnostic.h"
#include "runtime/host/Buffers.h"
#include "runtime/values/Joiner.h"

namespace pipec::driver {
namespace {

class BoundInput final : public InputSource {
 public:
  BoundInput(rt::Call& call, uint32_t input)
      : InputSource(call.program().plan().inputs[input]),
        call_(call),
        port_(call.program().interface().inputs()[input]) {}

  Survey survey() const override {
    const rt::HostValue shape =
        valueWith([](int32_t, const rt::Binding& given) { return rt::HostColumn{.count = given.column.count}; });
    return {.items = shape.size() > 1 ? rt::lengthOf(shape) : 0, .sample = shape, .inPlace = true};
  }

  rt::DeviceValue uploadWhole(rt::Device& device) override { return upload(device, declared.type, onHost()); }

  void beginChunks() override { value_ = onHost(); }
  int64_t count() override { return lengthOf(value_); }
  int64_t ready(int64_t items, size_t) override { return std::min(items, count() - taken_); }
  rt::HostValue take(int64_t items) override {
    taken_ += items;
    return slice(declared.type, value_, taken_ - items, taken_);
  }
  double share() const override { return static_cast<double>(taken_) / static_cast<double>(lengthOf(value_)); }

 private:
  rt::HostValue valueWith(const std::function<rt::HostColumn(int32_t leaf, const rt::Binding&)>& columnOf) const {
    rt::HostValue value;
    for (int32_t leaf = port_.first_leaf; leaf < port_.first_leaf + port_.leaves; ++leaf) {
      const rt::Binding& given = call_.inputs()[leaf];
      if (rt::isColumn(infoOf(leaf))) {
        value.emplace_back(columnOf(leaf, given));
      } else {
        value.emplace_back(infoOf(leaf).role != PIPEC_SCALAR ? call_.inputs().extent(leaf) : given.word);
      }
    }
    return value;
  }

  rt::HostValue onHost() const {
    return valueWith([&](int32_t leaf, const rt::Binding& given) {
      const auto& [address, count, stride] = given.column;
      if (const std::span axes = call_.inputs().axesOf(leaf); !axes.empty()) return packed(given, axes);
      const rt::HostColumn column = given.flags & PIPEC_HOST_MEMORY
                                        ? rt::HostColumn{reinterpret_cast<const std::byte*>(address), count, stride}
                                        : download(*call_.device(), {given.column, nullptr}, given.itemBytes);
      return infoOf(leaf).role == PIPEC_OFFSETS ? checkedOffsets(leaf, column) : column;
    });
  }

  rt::HostColumn packed(const rt::Binding& given, std::span<const rt::Axis> axes) const {
    rt::Device& device = *call_.device();
    const auto& [address, count, stride] = given.column;
    if (given.flags & PIPEC_HOST_MEMORY) return packArray(address, axes, given.itemBytes);
    const rt::Block block = allocateBlock(device, count * given.itemBytes);
    packArray(*block, address, axes, given.itemBytes, [&](const rt::ColumnCopy& copy) { device.copy(copy); });
    return download(device, {{*block, count, given.itemBytes}, block}, given.itemBytes);
  }

  /// As `i64`.
  rt::HostColumn checkedOffsets(int32_t leaf, const rt::HostColumn& given) const {
    const bool isNarrow = call_.inputs()[leaf].flags & PIPEC_OFFSETS_I32;
    const auto wide = std::make_shared<host::Buffer<Word>>(isNarrow ? given.count : 0);
    const Word limit = call_.inputs().extent(leaf);
    Word before = 0;
    for (int64_t i = 0; i < given.count; ++i) {
      const Word offset = given.at(i, isNarrow ? Scalar::I32 : Scalar::I64);
      if (offset < std::exchange(before, offset) || offset > limit)
        throw rt::badOffset(declared.name, i, offset, limit);
      if (isNarrow) (*wide)[i] = offset;
    }
    return isNarrow ? rt::HostColumn{reinterpret_cast<const std::byte*>(wide->data()), given.count, sizeof(Word), wide}
                    : given;
  }

  const pipec_leaf_info& infoOf(int32_t leaf) const { return call_.program().interface().leaves()[leaf]; }

  rt::Call& call_;
  const pipec_port_info& port_;
  rt::HostValue value_;
  int64_t taken_ = 0;
};

/// Joins each output's chunks in the host's memory.
class Gatherer final : public OutputSink {
 public:
  explicit Gatherer(rt::Call& call) : call_(call), declared_(call.program().plan().outputs) {}

  void print(const rt::Type& type, const rt::HostValue& value) override {
    // The parts number their outputs in their own way, and any that prints this type will do.
    const size_t output =
        std::ranges::find_if(
            declared_, [&](const rt::Output& candidate) { return candidate.name.empty() && candidate.type == type; }) -
        declared_.begin();
    rt::Joiner dense(type);
    dense.add(value);
    call_.adopt(output, std::move(dense).take());
  }
  bool hasPrinted() const override { return call_.hasPrinted(); }

  void set(const std::string& name, rt::HostValue value) override { addChunk(name, value); }
  void addChunk(const std::string& name, const rt::HostValue& chunk) override {
    const auto output = std::ranges::find(declared_, name, &rt::Output::name);
    values_.try_emplace(output - declared_.begin(), output->type).first->second.add(chunk);
  }

  void adoptAll() {
    for (auto& [output, joiner] : values_) call_.adopt(output, std::move(joiner).take());
  }

 private:
  rt::Call& call_;
  const std::vector<rt::Output>& declared_;
  std::map<uint32_t, rt::Joiner> values_;
};

std::optional<pipec_run_stats> direct(rt::Call& call, size_t limit, const std::function<void()>& whole) try {
  std::vector<std::unique_ptr<InputSource>> inputs;
  const std::span ports = call.program().interface().inputs();
  for (uint32_t i = 0; i < ports.size(); ++i) {
    if (call.inputs().isSupplied(ports[i])) inputs.push_back(std::make_unique<BoundInput>(call, i));
  }
  Gatherer outputs(call);
  const Job job{call.sharedProgram(), call.device(),         inputs, outputs, limit,
                "the memory limit",   call.machine().stopper};
  const Statistics statistics = run(job, [&](size_t cap) {
    call.machine().workspace().cap = cap;
    whole();
    return Statistics{};
  });
  if (statistics.counts.chunks == 0) return std::nullopt;
  outputs.adoptAll();
  return statistics.counts;
} catch (const CompileError& ofAPart) {
  throw rt::Error(rt::Error::Kind::Script, ofAPart.what());
}

}  // namespace

void setMemoryLimit(rt::Call& call, size_t bytes) {
  call.setDirector(bytes == 0 ? rt::Call::Director() : std::bind_front(direct, std::ref(call), bytes));
  call.machine().workspace().cap = SIZE_MAX;
}

}  // namespace pipec::driver
