#include "tools/data/Files.h"

#include "tools/data/Formats.h"
#include "tools/data/files/Refusal.h"

namespace pipec::data {

TypedValue loadFile(const std::string& path, const FormatOptions& options) {
  FileBytes file = readFile(path);
  return withContext(path, [&] { return decodeInferred(extensionOf(path), file, options); });
}

void saveFile(const std::string& path, const rt::Type& type, const rt::HostValue& value, const FormatOptions& options) {
  const NamedValue unnamed[] = {{.type = type, .value = value}};
  checkWritable(path, unnamed);
  FileBatch batch;
  writeValues(batch, path, unnamed, options);
  batch.commit();
}

}  // namespace pipec::data
