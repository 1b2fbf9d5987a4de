#include "tools/data/Files.h"

#include "tools/data/Formats.h"
#include "tools/data/Refusal.h"

namespace pipec::data {

TypedValue loadFile(const std::string& path) {
  FileBytes file = readFile(path);
  return withContext(path, [&] { return decodeInferred(extensionOf(path), file); });
}

void saveFile(const std::string& path, const rt::Type& type, const rt::HostValue& value) {
  const NamedValue unnamed[] = {{.type = type, .value = value}};
  checkWritable(path, unnamed);
  FileBatch batch;
  writeValues(batch, path, unnamed);
  batch.commit();
}

}  // namespace pipec::data
