// Runs each exported function of a script on the simulator, with random arguments. Prints the script, and then
// assertions that the function gives those results, for another device to run.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <random>
#include <stdexcept>

#include "compiler/backend/Jit.h"
#include "compiler/check/Check.h"
#include "compiler/codegen/exports/Exported.h"
#include "compiler/devices/host/Devices.h"
#include "compiler/driver/load/LargeStack.h"
#include "compiler/externs/Bind.h"
#include "compiler/passes/pipeline/Pipeline.h"

namespace pipec {
namespace {

using codegen::heldScalarsOf;
using Words = std::vector<Word>;
using Held = std::vector<Words>;  ///< By thread.

constexpr uint64_t kTrials = 2;

/// Small and whole, so that totals of floats are exact and keys repeat.
Word randomWord(Scalar type, std::mt19937& random) {
  const int number = static_cast<int>(random() % 24) - (isUnsigned(type) ? 0 : 8);
  if (type == Scalar::Bool) return number & 1;
  return isFloat(type) ? encodeFloat(type, number) : wrapTo(type, number);
}

void addRandom(const rt::Type& type, Held& held, std::mt19937& random) {
  if (type.isArray()) {
    for (const Scalar scalar : heldScalarsOf(type, std::ssize(held))) {
      for (Words& own : held) own.push_back(randomWord(scalar, random));
    }
  } else if (type.kind == rt::Type::Kind::Scalar) {
    const Word common = randomWord(type.scalar, random);
    for (Words& own : held) own.push_back(common);
  } else {
    for (const rt::Type& part : type.parts) addRandom(part, held, random);
  }
}

/// Spells what the threads hold from `next` on as literals: one, or one for each of an array's items.
std::vector<std::string> spell(const rt::Type& type, int64_t count, const Held& held, size_t& next) {
  const int64_t threads = std::ssize(held);
  std::vector<std::string> items(count);
  if (type.isArray())
    return {fmt::format("[{}]", fmt::join(spell(type.parts[0], type.fixedLength().value(), held, next), ", "))};
  if (type.kind == rt::Type::Kind::Scalar) {
    const int64_t run = ir::Export::itemsPerThread(count, threads);
    for (int64_t i = 0; i < run * threads; ++i) {
      const std::string item =
          fmt::format("{}({})", nameOf(type.scalar), formatWord(type.scalar, held[i / run][next + (i % run)]));
      if (i >= count && item != items[i % count]) throw std::logic_error("the threads disagree on a result");
      items[i % count] = item;
    }
    next += run;
    return items;
  }
  for (size_t field = 0; field < type.parts.size(); ++field) {
    for (const auto [item, part] : llvm::zip_equal(items, spell(type.parts[field], count, held, next)))
      item += (type.names.empty() ? "" : type.names[field] + ": ") + part + ", ";
  }
  for (std::string& item : items) item = type.names.empty() ? fmt::format("({})", item) : fmt::format("{{{}}}", item);
  return items;
}

class Trial {
 public:
  explicit Trial(const ir::Export& function)
      : function_(function), threads_(std::max(function.threads, ir::Export::kWarp)) {
    backend::Unit unit = backend::makeHostUnit();
    const auto k = codegen::makeSimEmitter(unit, {.name = "trial", .arguments = 1, .threads = threads_});
    // The argument points to the address of each thread's words.
    const codegen::Value address = k->load(k->globalArray(Scalar::I64, k->parameter(1)) + k->thread());
    const codegen::Pointer words = k->globalArray(Scalar::U64, address);
    codegen::Values arguments;
    for (const ir::Module::Port& port : function.module.inputs) {
      for (const Scalar type : heldScalarsOf(port.type, function.threads))
        arguments.push_back(fromWord(type, k->load(words + std::ssize(arguments))));
    }
    for (const codegen::Value result : runExported(*k, function, arguments))
      k->store(words + results_++, toWord(result));
    k->finish();
    backend::verify(unit);
    backend::optimiseForHost(unit, backend::Effort::Least);
    object_ = backend::emitObject(unit, backend::Effort::Least);
    kernel_ = {"trial", static_cast<uint32_t>(threads_), k->sharedBytes(), 1};
  }

  std::string assertion(uint64_t seed) const {
    std::mt19937 random(seed);
    Held held(function_.threads);
    std::vector<std::string> arguments;
    size_t next = 0;
    for (const ir::Module::Port& port : function_.module.inputs) {
      addRandom(port.type, held, random);
      arguments.push_back(spell(port.type, 1, held, next)[0]);
    }
    run(held, seed);
    next = 0;
    return fmt::format("assert(({0}({1}), 0) == ({2}, 0), \"{0}\")\n", function_.name, fmt::join(arguments, ", "),
                       spell(function_.module.outputs[0].type, 1, held, next)[0]);
  }

 private:
  /// Leaves each thread's results in place of its arguments.
  void run(Held& held, uint64_t seed) const {
    held.resize(threads_, held.front());
    Words addresses, frame(rt::kReservedSlots);
    for (Words& own : held) {
      own.resize(std::max<size_t>(own.size(), results_));
      addresses.push_back(reinterpret_cast<Word>(own.data()));
    }
    host::loadSimKernels(object_, {&kernel_, 1}, seed)
        ->launch(0, {1, kernel_.threads, kernel_.sharedBytes},
                 Words{reinterpret_cast<Word>(frame.data()), reinterpret_cast<Word>(addresses.data())});
    if (frame[0] != 0) throw std::logic_error("a check has failed");
    held.resize(function_.threads);
  }

  const ir::Export& function_;
  int64_t threads_;
  int64_t results_ = 0;
  std::string object_;
  rt::Kernel kernel_;
};

void printAssertions(const Source& script) {
  std::vector<ir::Export> exports;
  checker::checkScript(script, {}, nullptr, &exports);
  fmt::print("{}\n", script.text);
  for (ir::Export& function : exports) {
    fmt::print(stderr, "{}\n", function.name);
    externs::bindExterns(function.module, std::nullopt);
    passes::optimise(function.module, true);
    const Trial trial(function);
    for (uint64_t seed = 0; seed < kTrials; ++seed) fmt::print("{}", trial.assertion(seed));
  }
}

}  // namespace
}  // namespace pipec

int main(int argc, char** argv) try {
  if (argc != 2) throw std::invalid_argument("usage: pipe-collective FILE");
  pipec::onLargeStack([&] { pipec::printAssertions(pipec::readSource(argv[1])); });
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
