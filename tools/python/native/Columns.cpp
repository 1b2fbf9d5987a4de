// Columns that cannot be used as they lie, converted by the code that reads Arrow's files.
#include <array>

#include "runtime/values/Calendar.h"
#include "tools/data/arrow/Importer.h"
#include "tools/data/values/Missing.h"
#include "tools/data/values/TypedValue.h"
#include "tools/python/native/Functions.h"

namespace pipec::python {
namespace {

struct Owner {
  static constexpr const char* kName = "pipec.HostColumn";

  rt::HostColumn column;
};

template <typename Struct>
const Struct& contentsOf(PyObject* capsule, const char* name) {
  const void* contents = PyCapsule_GetPointer(capsule, name);
  if (!contents) throw Raised();
  return *static_cast<const Struct*>(contents);
}

Object leafOf(const rt::HostValue::value_type& leaf) {
  const auto* column = std::get_if<rt::HostColumn>(&leaf);
  if (!column) return own(PyLong_FromUnsignedLongLong(std::get<Word>(leaf)));
  return build("OKL", box(std::make_unique<Owner>(*column)).get(), reinterpret_cast<unsigned long long>(column->data),
               static_cast<long long>(column->count));
}

Object leavesOf(const char* record, const ArrowSchema& schema, const ArrowArray& array) {
  const rt::Type type = data::arrayType(rt::parseType(record).value().parts.at(0));
  rt::HostValue value;
  withoutGil([&] { value = importColumn(data::Layout(type), data::arrow::Field(schema), array); });
  Object leaves = own(PyList_New(0));
  for (const auto& leaf : value) append(leaves, leafOf(leaf));
  return leaves;
}

}  // namespace

Object importArrow(PyObject* arguments) {
  PyObject *schema = nullptr, *array = nullptr;
  const char* record = nullptr;
  unpack(arguments, "sOO", &record, &schema, &array);
  return leavesOf(record, contentsOf<ArrowSchema>(schema, "arrow_schema"),
                  contentsOf<ArrowArray>(array, "arrow_array"));
}

Object importItems(PyObject* arguments) {
  const char *record = nullptr, *format = nullptr;
  long long length = 0;
  unsigned long long present = 0, items = 0;
  unpack(arguments, "ssLKK", &record, &format, &length, &present, &items);
  std::array buffers{reinterpret_cast<const void*>(present), reinterpret_cast<const void*>(items)};
  return leavesOf(record, {.format = format},
                  {.length = length, .null_count = -1, .n_buffers = std::ssize(buffers), .buffers = buffers.data()});
}

Object parseTime(PyObject* arguments) {
  const char* type = nullptr;
  PyObject* text = nullptr;
  unpack(arguments, "sS", &type, &text);
  const std::optional<Word> word = pipec::parseTime(timeNamed(type), bytesIn(text));
  return word ? build("L", static_cast<long long>(*word)) : share(Py_None);
}

Object explainMissing(PyObject* arguments) {
  const char* type = nullptr;
  unpack(arguments, "s", &type);
  return build("s", data::explainMissing("", rt::parseType(type).value()).c_str());
}

}  // namespace pipec::python
