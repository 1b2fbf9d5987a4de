// Uses libpipec as its users do: through the C API of the shared library alone.
#include <gtest/gtest.h>
#include <pipec/compiler.h>
#include <pthread.h>
#include <sys/mman.h>

#include <chrono>
#include <csignal>
#include <cstring>
#include <string>
#include <thread>
#include <vector>

namespace {

/// Compiles and runs a script whose first output is an `i64`, and which has no inputs.
int64_t evaluate(const std::string& source, const char* options) {
  pipec_program* program = nullptr;
  pipec_call* call = nullptr;
  int64_t value = -1;
  const bool failed = pipec_compile(source.data(), source.size(), nullptr, options, &program) ||
                      pipec_call_create(program, nullptr, &call) || pipec_start(call) || pipec_read(call, 0, &value, 1);
  EXPECT_FALSE(failed) << pipec_last_error();
  pipec_call_destroy(call);
  pipec_program_destroy(program);
  return value;
}

void expectRefusal(pipec_status expected, const char* message, const char* source, const char* path,
                   const char* options) {
  auto* program = reinterpret_cast<pipec_program*>(1);
  EXPECT_EQ(pipec_compile(source, source ? strlen(source) : 0, path, options, &program), expected);
  EXPECT_EQ(program, nullptr);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, message, pipec_last_error());
}

TEST(CompilerApi, SaysWhatIsWrong) {
  expectRefusal(PIPEC_ERROR_SCRIPT, "job.pipe:1:1: error", "nope", "job.pipe", nullptr);
  expectRefusal(PIPEC_ERROR_FILE, "cannot read /absent.pipe", nullptr, "/absent.pipe", nullptr);
  expectRefusal(PIPEC_ERROR_CALL, "neither a source nor a path", nullptr, nullptr, nullptr);
  expectRefusal(PIPEC_ERROR_CALL, "--help", "1", nullptr, "--help");
  expectRefusal(PIPEC_ERROR_CALL, "--arch", "1", nullptr, "--arch sm_90");
  expectRefusal(PIPEC_ERROR_CALL, "no tuning `nope`", "1", nullptr, "--device cpu --tune nope=1");
  EXPECT_EQ(pipec_compile("1", 1, nullptr, nullptr, nullptr), PIPEC_ERROR_CALL);
}

TEST(CompilerApi, RefusesScriptsPastTheLimits) {
  const std::string brackets = std::string(2000, '(') + '1' + std::string(2000, ')');
  expectRefusal(PIPEC_ERROR_SCRIPT, "1024 brackets", brackets.c_str(), nullptr, "--device cpu");
  expectRefusal(PIPEC_ERROR_SCRIPT, "10000 levels", "(f => f(f))(f => f(f))", nullptr, "--device cpu");
  expectRefusal(PIPEC_ERROR_SCRIPT, "16777216 bytes", "import \"/dev/zero\"", nullptr, "--device cpu");
}

TEST(CompilerApi, EmitsPtx) {
  const std::string source = "input xs: [f32]; output y = sum(xs)";
  char* text = nullptr;
  ASSERT_EQ(pipec_emit(source.data(), source.size(), nullptr, "--arch=sm_80", &text), PIPEC_OK);
  EXPECT_TRUE(std::string(text).starts_with("// pipe-plan"));
  EXPECT_PRED_FORMAT2(testing::IsSubstring, ".target sm_80", text);
  pipec_text_destroy(text);
  EXPECT_EQ(pipec_emit(source.data(), source.size(), nullptr, "--arch=sm_50", &text), PIPEC_ERROR_CALL);
  EXPECT_EQ(text, nullptr);
}

TEST(CompilerApi, ServesManyThreadsWithSmallStacks) {
  const auto work = [](void* options) -> void* {
    const std::string nested = std::string(300, '(') + "range(100_000)" + std::string(300, ')');
    const std::string source = "output y = " + nested + " |> filter(x => x % 2 == 1) |> cumsum |> last";
    EXPECT_EQ(evaluate(source, static_cast<const char*>(options)), 2'500'000'000);
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 32 << 10);
  std::vector<pthread_t> threads;
  for (const char* options : {"", "--device cpu", "--device cpu --no-fuse", "--device sim", "--device sim --seed 2"}) {
    ASSERT_EQ(pthread_create(&threads.emplace_back(), &attributes, work, const_cast<char*>(options)), 0);
  }
  for (const pthread_t thread : threads) pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

/// As a JVM does, this process traps on purpose, and its handler needs the address.
TEST(CompilerApi, LeavesTheProcessItsSignals) {
  struct sigaction own = {};
  own.sa_flags = SA_SIGINFO;
  own.sa_sigaction = [](int, siginfo_t* info, void*) {
    if (mprotect(info->si_addr, 1, PROT_WRITE) != 0) std::abort();
  };
  struct sigaction before = {};
  sigaction(SIGSEGV, &own, &before);
  {
    const std::jthread trapping([](const std::stop_token& stop) {
      void* page = mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
      for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::microseconds(100))) {
        *static_cast<volatile char*>(page) = 1;
        mprotect(page, 1, PROT_NONE);
      }
      munmap(page, 1);
    });
    EXPECT_EQ(evaluate("output y = range(300_000) |> cumsum |> last", "--device sim"), 44'999'850'000);
  }
  struct sigaction after = {};
  sigaction(SIGSEGV, &before, &after);
  EXPECT_EQ(after.sa_sigaction, own.sa_sigaction);
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  GTEST_SKIP() << "the sanitizer has handlers for the other signals";
#endif
  for (const int signal : {SIGINT, SIGBUS, SIGFPE, SIGILL, SIGABRT}) {
    sigaction(signal, nullptr, &after);
    EXPECT_TRUE(after.sa_handler == SIG_DFL || after.sa_handler == SIG_IGN) << signal;
  }
}

}  // namespace
