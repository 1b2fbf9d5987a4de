// pipec._native: the C API and the command line, for the package's own Python. It keeps to Python's limited API, so
// that one build serves every version.
#include <vector>

#include "compiler/backend/Toolkit.h"
#include "tools/pipec/CommandLine.h"
#include "tools/python/native/Functions.h"

namespace pipec::python {
namespace {

Object version(PyObject* /*arguments*/) { return build("s", pipec_version()); }

Object runCommand(PyObject* arguments) {
  PyObject* list = nullptr;
  unpack(arguments, "O!", &PyList_Type, &list);
  std::vector<char*> words;
  for (Py_ssize_t i = 0; i < PyList_Size(list); ++i) words.push_back(PyBytes_AsString(PyList_GetItem(list, i)));
  throwIfRaised();
  return build("i", cli::runCommandLine(static_cast<int>(words.size()), words.data()));
}

Object offerToolkit(PyObject* arguments) {
  const char* folder = nullptr;
  unpack(arguments, "y", &folder);
  backend::offerToolkit(folder);
  return share(Py_None);
}

template <Object (*function)(PyObject*)>
constexpr PyMethodDef expose(const char* name) {
  const auto enter = [](PyObject* /*module*/, PyObject* arguments) -> PyObject* {
    try {
      return function(arguments).release();
    } catch (const std::exception&) {
      raiseCurrentException();
      return nullptr;
    }
  };
  return {name, enter, METH_VARARGS, nullptr};
}

PyMethodDef functions[] = {
    expose<version>("version"),
    expose<runCommand>("main"),
    expose<offerToolkit>("offer_toolkit"),
    expose<compile>("compile"),
    expose<variant>("variant"),
    expose<emit>("emit"),
    expose<load>("load"),
    expose<describe>("describe"),
    expose<extents>("extents"),
    expose<statements>("statements"),
    expose<parseSize>("parse_size"),
    expose<chooseSplit>("choose_split"),
    expose<outline>("outline"),
    expose<foresee>("foresee"),
    expose<footprint>("footprint"),
    expose<createCall>("create_call"),
    expose<run>("run"),
    expose<noteShared>("note_shared"),
    expose<finish>("finish"),
    expose<isRecorded>("is_recorded"),
    expose<stats>("stats"),
    expose<createShortcuts>("create_shortcuts"),
    expose<addShortcut>("add_shortcut"),
    expose<followShortcuts>("follow_shortcuts"),
    expose<readDLPack>("read_dlpack"),
    expose<makeDLPack>("make_dlpack"),
    expose<decodeTexts>("decode_texts"),
    expose<encodeTexts>("encode_texts"),
    expose<exportTexts>("export_texts"),
    expose<importArrow>("import_arrow"),
    expose<importItems>("import_items"),
    expose<parseTime>("parse_time"),
    expose<explainMissing>("explain_missing"),
    {},
};

int addConstants(PyObject* module) {
  return PyModule_AddIntConstant(module, "HOST_MEMORY", PIPEC_HOST_MEMORY) |
         PyModule_AddIntConstant(module, "OFFSETS_I32", PIPEC_OFFSETS_I32) |
         PyModule_AddIntConstant(module, "OFFSETS_TRUSTED", PIPEC_OFFSETS_TRUSTED);
}

PyModuleDef_Slot slots[] = {{Py_mod_exec, reinterpret_cast<void*>(addConstants)}, {}};

PyModuleDef definition = {PyModuleDef_HEAD_INIT, "pipec._native", nullptr, 0, functions, slots};

}  // namespace
}  // namespace pipec::python

PyMODINIT_FUNC PyInit__native() { return PyModuleDef_Init(&pipec::python::definition); }
