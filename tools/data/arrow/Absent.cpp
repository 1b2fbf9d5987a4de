// Takes the place of this folder's other files in a build that has no Arrow.
#include "tools/data/arrow/Arrow.h"
#include "tools/data/files/Refusal.h"

namespace pipec::data {
namespace {

[[noreturn]] void absent() { refuse("this pipec was built without pyarrow, which Parquet and Arrow files need"); }

}  // namespace

std::unique_ptr<ValueReader> openArrow(Container, const rt::Type&, const std::string&, const FileBytes&, size_t) {
  absent();
}
TypedValue loadArrow(Container, const FileBytes&) { absent(); }
void checkFitsArrow(const rt::Type&) { absent(); }
std::unique_ptr<ChunkWriter> startArrow(Container, std::FILE*, const NamedValue&) { absent(); }

}  // namespace pipec::data
