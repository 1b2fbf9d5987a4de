#include "tools/python/native/Program.h"

#include <pipec/compiler.h>

#include "compiler/split/Footprint.h"
#include "runtime/plan/PlanText.h"

namespace pipec::python {
namespace {

struct Request {
  explicit Request(PyObject* arguments) {
    PyObject* bytes = nullptr;
    unpack(arguments, "Sys", &bytes, &path, &options);
    source = bytesIn(bytes);
  }

  std::string_view source;
  const char* path = nullptr;
  const char* options = nullptr;
};

Object listPorts(const pipec_program* program, decltype(pipec_describe_input)* describePort) {
  Object ports = own(PyList_New(0));
  for (int32_t i = 0; const pipec_port_info* port = describePort(program, i); ++i) {
    append(ports, build("ssO", port->name, port->type, port->has_default ? Py_True : Py_False));
  }
  return ports;
}

std::optional<split::Sizes> sizesFrom(const rt::Type& type, PyObject* extent) {
  if (extent == Py_None) return std::nullopt;
  long long number = 0;
  long long rowLength = 0;
  unpack(extent, "LL", &number, &rowLength);
  return type.kind == rt::Type::Kind::Scalar ? split::Sizes{number} : split::evenSizes(type, number, rowLength);
}

}  // namespace

Object compile(PyObject* arguments) {
  const Request request(arguments);
  auto program = std::make_unique<Program>();
  withoutGil([&] {
    check(pipec_compile(request.source.data(), request.source.size(), request.path, request.options, &program->handle));
  });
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

Object footprint(PyObject* arguments) {
  PyObject* file = nullptr;
  PyObject* extents = nullptr;
  unpack(arguments, "SO!", &file, &PyList_Type, &extents);
  const rt::Plan plan = rt::extractPlan(bytesIn(file));
  std::vector<std::optional<split::Sizes>> inputs;
  inputs.reserve(plan.inputs.size());
  for (const rt::Input& input : plan.inputs) {
    inputs.push_back(sizesFrom(input.type, own(PySequence_GetItem(extents, std::ssize(inputs))).get()));
  }
  return own(PyLong_FromSize_t(split::footprint(plan, inputs)));
}

}  // namespace pipec::python
