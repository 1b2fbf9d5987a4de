#include <pipec/compiler.h>

#include <algorithm>
#include <optional>

#include "compiler/driver/Flags.h"
#include "compiler/driver/Library.h"
#include "compiler/limits/Size.h"
#include "tools/python/native/Functions.h"

namespace pipec::python {
namespace {

Object listPorts(const pipec_program* program, decltype(pipec_describe_input)* describePort) {
  Object ports = own(PyList_New(0));
  for (int32_t i = 0; const pipec_port_info* port = describePort(program, i); ++i) {
    append(ports, build("ssO", port->name, port->type, port->has_default ? Py_True : Py_False));
  }
  return ports;
}

/// Nothing unless the register is an input's, and keeps its value throughout the run.
std::optional<size_t> inputLeafIn(const rt::Plan& plan, rt::Register name) {
  const auto assigns = [&](const rt::Instruction& instruction) {
    const auto* op = std::get_if<rt::Compute>(&instruction);
    return op && op->result == name;
  };
  if (std::ranges::any_of(plan.instructions(), assigns)) return std::nullopt;
  size_t number = 0;
  for (const rt::Input& input : plan.inputs) {
    for (const auto& leaf : input.leaves) {
      if (const auto* own = std::get_if<rt::Register>(&leaf); own && *own == name) return number;
      ++number;
    }
  }
  return std::nullopt;
}

Object extentAt(const rt::Plan& plan, const rt::Place& place) {
  if (const auto* constant = std::get_if<int64_t>(&place))
    return build("OL", Py_None, static_cast<long long>(*constant));
  const auto* name = std::get_if<rt::Register>(&place);
  const std::optional<size_t> leaf = name ? inputLeafIn(plan, *name) : std::nullopt;
  return leaf ? build("nO", static_cast<Py_ssize_t>(*leaf), Py_None) : build("OO", Py_None, Py_None);
}

}  // namespace

Request::Request(PyObject* arguments) {
  PyObject* bytes = nullptr;
  unpack(arguments, "Sys|O", &bytes, &path, &options, &more);
  source = bytesIn(bytes);
}

Object compile(PyObject* arguments) {
  const Request request(arguments);
  auto program = std::make_unique<Program>();
  withoutGil([&] {
    check(pipec_compile(request.source.data(), request.source.size(), request.path, request.options, &program->handle));
  });
  return box(std::move(program));
}

Object variant(PyObject* arguments) {
  PyObject* capsule = nullptr;
  const char* options = nullptr;
  unpack(arguments, "Os", &capsule, &options);
  const auto& original = dynamic_cast<const driver::Program&>(*unbox<Program>(capsule).handle->shared);
  auto program = std::make_unique<Program>();
  const auto compile = [&] {
    program->handle = new pipec_program{original.variant(driver::parseCompileOptions(options).compile.layouts)};
  };
  withoutGil([&] { check(driver::compiling(compile)); });
  return box(std::move(program));
}

Object emit(PyObject* arguments) {
  const Request request(arguments);
  char* text = nullptr;
  withoutGil(
      [&] { check(pipec_emit(request.source.data(), request.source.size(), request.path, request.options, &text)); });
  const std::unique_ptr<char, decltype(pipec_text_destroy)*> owner(text, pipec_text_destroy);
  return build("y", text);
}

Object load(PyObject* arguments) {
  PyObject* bytes = nullptr;
  int gpu = 0;
  unpack(arguments, "Si", &bytes, &gpu);
  const std::string_view file = bytesIn(bytes);
  auto program = std::make_unique<Program>();
  withoutGil([&] { check(pipec_load_memory(file.data(), file.size(), gpu, &program->handle)); });
  return box(std::move(program));
}

Object describe(PyObject* arguments) {
  PyObject* capsule = nullptr;
  unpack(arguments, "O", &capsule);
  const pipec_program* program = unbox<Program>(capsule).handle;
  const pipec_program_info* info = pipec_describe(program);
  const Object inputs = listPorts(program, pipec_describe_input);
  const Object outputs = listPorts(program, pipec_describe_output);
  return build("siOO", info->device, info->gpu, inputs.get(), outputs.get());
}

Object extents(PyObject* arguments) {
  PyObject* capsule = nullptr;
  unpack(arguments, "O", &capsule);
  const rt::Plan& plan = unbox<Program>(capsule).handle->shared->plan();
  Object outputs = own(PyList_New(0));
  for (const rt::Instruction& instruction : plan[rt::Plan::kMain]) {
    const auto* delivery = std::get_if<rt::Deliver>(&instruction);
    if (!delivery || plan.outputs[delivery->output].name.empty()) continue;
    const Object leaves = own(PyList_New(0));
    for (const rt::Place& place : delivery->leaves) append(leaves, extentAt(plan, place));
    append(outputs, build("sO", plan.outputs[delivery->output].name.c_str(), leaves.get()));
  }
  return outputs;
}

Object parseSize(PyObject* arguments) {
  PyObject* text = nullptr;
  unpack(arguments, "S", &text);
  return own(PyLong_FromSize_t(pipec::parseSize(bytesIn(text), 1).value_or(0)));
}

}  // namespace pipec::python
