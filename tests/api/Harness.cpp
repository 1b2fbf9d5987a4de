#include "tests/api/Harness.h"

#include <dlfcn.h>

#include <cstdlib>
#include <cstring>
#include <new>
#include <utility>

#include "compiler/driver/load/Program.h"
#include "runtime/cuda/GpuContext.h"
#include "runtime/plan/PlanText.h"

namespace pipec::test {
namespace {

std::shared_ptr<const rt::Program> compileFor(driver::DeviceChoice device, const Source& script) {
  return driver::compile(script, {{.quick = true, .cache = false}, device});
}

template <typename Job>
Job jobOf(std::span<const Word> arguments) {
  Job job;
  std::memcpy(static_cast<void*>(&job), arguments.data(), sizeof job);
  return job;
}

/// Gives the mock the CPU's kernels for the script, and returns a compiled file that names them.
std::string compileForMock(const Source& script) {
  const std::shared_ptr<const rt::Program> cpu = compileFor(driver::DeviceChoice::Cpu, script);
  mock()->kernel = [cpu](const std::string& name, int64_t blocks, std::span<const Word> arguments) {
    const std::shared_ptr<rt::Device> device = cpu->loaded().openDevice();
    if (name == "pipe_copy") return device->copy(jobOf<rt::ColumnCopy>(arguments));
    if (name == "pipe_check") return device->check(jobOf<rt::OffsetsCheck>(arguments));
    if (name == "pipe_put") {
      const auto words = jobOf<std::array<rt::WordCopy, 8>>(arguments);
      return device->put({words.begin(), std::ranges::find(words, 0, &rt::WordCopy::bytes)});
    }
    const std::vector<rt::Kernel>& kernels = cpu->plan().kernels;
    cpu->loaded().kernelsOn(*device)->launch(std::ranges::find(kernels, name, &rt::Kernel::name) - kernels.begin(),
                                             {blocks}, arguments);
  };
  return rt::embedPlan(cpu->plan(), ".version 7.8\n.target sm_90\n");
}

}  // namespace

MockCuda* mock() {
  // Once it is loaded, its name is the driver's for all who ask.
  static MockCuda* const loaded =
      std::getenv("PIPEC_TEST_REAL_GPU")
          ? nullptr
          : reinterpret_cast<decltype(&mockCuda)>(dlsym(dlopen(PIPEC_MOCK_CUDA, RTLD_NOW), "mockCuda"))();
  return loaded;
}

testing::AssertionResult fails(pipec_status status, pipec_status expected, const std::string& partOfMessage) {
  const std::string message = status == PIPEC_OK ? "" : pipec_last_error();
  if (status == expected && message.find(partOfMessage) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "status " << status << ": " << message;
}

Ints counting(int32_t count, int32_t step) {
  Ints items(count);
  for (int32_t i = 0; i < count; ++i) items[i] = i * step;
  return items;
}

void Harness::SetUp() {
  if (mock()) *mock() = {};
}

void Harness::TearDown() {
  unload();
  if (!mock()) return;
  mock()->kernel = nullptr;
  EXPECT_EQ(mock()->blocks.size(), 0U);
  EXPECT_EQ(mock()->handles, 0);
  EXPECT_EQ(mock()->misuses, std::vector<std::string>{});
}

void Harness::load(const std::string& script, const std::string& device) {
  unload();
  const Source source{"test.pipe", script};
  if (device == "gpu") {
    file = mock() ? compileForMock(source) : emit(source, Stage::Ptx, {.arch = 75});
    ASSERT_OK(pipec_load_memory(file.data(), file.size(), PIPEC_CURRENT_GPU, &program));
  } else {
    program =
        new pipec_program{compileFor(device == "sim" ? driver::DeviceChoice::Sim : driver::DeviceChoice::Cpu, source)};
  }
  call = makeCall().release();
}

void Harness::unload() {
  pipec_program_destroy(std::exchange(program, nullptr));
  pipec_call_destroy(std::exchange(call, nullptr));
}

CallHandle Harness::makeCall(void* stream) const {
  pipec_call* made = nullptr;
  EXPECT_OK(pipec_call_create(program, stream, &made));
  return {made, pipec_call_destroy};
}

void* Harness::allocate(size_t bytes) {
  void* memory = nullptr;
  if (mock()) {
    EXPECT_EQ(posix_memalign(&memory, 256, bytes), 0);
    return memory_.emplace_back(memory, std::free).get();
  }
  static const rt::cuda::GpuContext context(0);
  const rt::cuda::ContextScope scope = context.enter();
  rt::cuda::check(rt::cuda::driver().cuMemHostAlloc(&memory, bytes + 1, 0), "allocate");
  return memory_.emplace_back(context.own(memory, rt::cuda::driver().cuMemFreeHost)).get();
}

}  // namespace pipec::test
