#include <string>
#include <vector>

#include "compiler/check/Check.h"
#include "compiler/driver/Library.h"
#include "tools/python/native/Functions.h"

namespace pipec::python {

Object statements(PyObject* arguments) {
  PyObject* bytes = nullptr;
  const char* path = nullptr;
  unpack(arguments, "Sy", &bytes, &path);
  const Source source{path, std::string(bytesIn(bytes))};
  std::vector<ast::Stmt> parsed;
  withoutGil([&] { check(driver::compiling([&] { parsed = checker::parseScript(source); })); });
  Object list = own(PyList_New(0));
  for (const ast::Stmt& stmt : parsed) {
    const auto add = [&](const char* kind, const std::string& name) {
      append(list, build("ssI", kind, name.c_str(), stmt.range.begin));
    };
    if (const auto* input = std::get_if<ast::Input>(&stmt.node)) {
      add("input", input->name.text);
    } else if (const auto* output = std::get_if<ast::Output>(&stmt.node)) {
      add("output", output->name.text);
    } else {
      add(std::holds_alternative<ast::Expr>(stmt.node) ? "value" : "other", "");
    }
  }
  return list;
}

}  // namespace pipec::python
