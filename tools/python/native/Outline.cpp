#include <algorithm>

#include "compiler/driver/Flags.h"
#include "compiler/driver/Library.h"
#include "compiler/driver/load/LargeStack.h"
#include "compiler/driver/run/Choice.h"
#include "compiler/driver/run/Footprint.h"
#include "compiler/driver/run/Foresight.h"
#include "compiler/ir/Module.h"
#include "runtime/plan/PlanText.h"
#include "tools/python/native/Functions.h"

namespace pipec::python {
namespace {

void withCompiler(const Request& request, const std::function<void(const Source&, CompileOptions)>& work) {
  const auto compile = [&] {
    work({.path = request.path, .text = std::string(request.source)},
         driver::parseCompileOptions(request.options).compile);
  };
  withoutGil([&] { check(driver::compiling([&] { onLargeStack(compile); })); });
}

template <typename Visit>
void forEach(PyObject* iterable, Visit visit) {
  const Object iterator = own(PyObject_GetIter(iterable));
  while (const Object item{PyIter_Next(iterator.get())}) visit(item.get());
  throwIfRaised();
}

template <typename Port>
Object typesOf(const std::vector<Port>& ports) {
  Object types = own(PyList_New(0));
  for (const Port& port : ports) append(types, build("ss", port.name.c_str(), toString(port.type).c_str()));
  return types;
}

template <typename Names>
Object listOf(const Names& names) {
  Object list = own(PyList_New(0));
  for (const std::string& name : names) append(list, build("s", name.c_str()));
  return list;
}

}  // namespace

Object chooseSplit(PyObject* arguments) {
  const Request request(arguments);
  std::vector<std::string> names;
  std::vector<size_t> bytes;
  driver::Choice required;
  forEach(request.more, [&](PyObject* array) {
    const char* name = nullptr;
    Py_ssize_t size = 0;
    int mayStayWhole = 0;
    unpack(array, "snp", &name, &size, &mayStayWhole);
    if (!mayStayWhole) required.push_back(names.size());
    names.emplace_back(name);
    bytes.push_back(size);
  });
  const auto hasRequired = [&](const driver::Choice& choice) {
    return std::ranges::all_of(required, [&](size_t array) { return std::ranges::count(choice, array) > 0; });
  };
  std::vector<std::string> chosen;
  std::optional<driver::Obstacle> obstacle;
  withCompiler(request, [&](const Source& script, CompileOptions options) {
    options.part = Part::Chunk;
    obstacle = driver::chooseSplit(bytes, hasRequired, [&](const driver::Choice& choice) {
      options.split.clear();
      for (const size_t array : choice) options.split.push_back(names[array]);
      checkedIr(script, options);
      chosen = options.split;
      return std::nullopt;
    });
  });
  if (obstacle) throw rt::Error(rt::Error::Kind::Script, obstacle->message);
  return listOf(chosen);
}

Object outline(PyObject* arguments) {
  rt::Plan plan;
  std::string file;
  withCompiler(Request(arguments), [&](const Source& script, const CompileOptions& options) {
    plan = planOf(script, options);
    file = rt::embedPlan(plan, "");
  });
  return build("yOO", file.c_str(), typesOf(plan.inputs).get(), typesOf(plan.outputs).get());
}

Object foresee(PyObject* arguments) {
  PyObject* file = nullptr;
  const char* output = nullptr;
  Py_ssize_t leaf = 0;
  PyObject* runs = nullptr;
  unpack(arguments, "SsnO", &file, &output, &leaf, &runs);
  const rt::Plan plan = rt::extractPlan(bytesIn(file));
  Object results = own(PyList_New(0));
  forEach(runs, [&](PyObject* run) {
    std::map<std::string, std::vector<int64_t>> inputs;
    forEach(own(PyMapping_Items(run)).get(), [&](PyObject* input) {
      const char* name = nullptr;
      PyObject* words = nullptr;
      unpack(input, "sO", &name, &words);
      std::vector<int64_t>& known = inputs[name];
      forEach(words,
              [&](PyObject* word) { known.push_back(static_cast<int64_t>(PyLong_AsUnsignedLongLongMask(word))); });
    });
    const auto [word, oneOf] = driver::foresee(plan, output, leaf, inputs);
    append(results, build("OO", (word ? own(PyLong_FromLongLong(*word)) : share(Py_None)).get(), listOf(oneOf).get()));
  });
  return results;
}

Object footprint(PyObject* arguments) {
  PyObject* file = nullptr;
  PyObject* extents = nullptr;
  unpack(arguments, "SO", &file, &extents);
  const rt::Plan plan = rt::extractPlan(bytesIn(file));
  std::vector<std::optional<driver::Sizes>> inputs;
  forEach(extents, [&](PyObject* extent) {
    const rt::Type& type = plan.inputs.at(inputs.size()).type;
    std::optional<driver::Sizes>& sizes = inputs.emplace_back();
    if (extent == Py_None) return;
    long long number = 0;
    long long rowLength = 0;
    unpack(extent, "LL", &number, &rowLength);
    sizes = type.kind == rt::Type::Kind::Scalar ? driver::Sizes{number} : driver::evenSizes(type, number, rowLength);
  });
  return own(PyLong_FromSize_t(driver::footprint(plan, inputs)));
}

}  // namespace pipec::python
