# Writes OUTPUT, which defines `embeddedLibrary()` over FILES. Run with `cmake -P`.

set(entries "")
foreach(path IN LISTS FILES)
  file(READ ${path} text)
  string(APPEND entries "      EmbeddedFile{\"${path}\", R\"embedded(${text})embedded\"sv},\n")
endforeach()
list(LENGTH FILES count)

file(WRITE ${OUTPUT} "#include \"compiler/check/eval/Embedded.h\"

#include <array>

std::span<const pipec::EmbeddedFile> pipec::embeddedLibrary() {
  using namespace std::string_view_literals;
  static constexpr std::array<EmbeddedFile, ${count}> kFiles = {
${entries}  };
  return kFiles;
}
")
