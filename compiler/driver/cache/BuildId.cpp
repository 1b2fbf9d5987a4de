#include "compiler/driver/cache/BuildId.h"

#include <llvm/Object/ELF.h>

/// The linker puts this at the start of the program or library that names it.
extern "C" [[gnu::visibility("hidden")]] const llvm::ELF::Elf64_Ehdr __ehdr_start;

namespace pipec::cache {

std::string_view buildId() {
  // Notes are in the first segment, which maps the file from its start. The linker's offsets need no bound.
  const auto file =
      llvm::cantFail(llvm::object::ELF64LEFile::create({reinterpret_cast<const char*>(&__ehdr_start), UINT32_MAX}));
  std::string_view id;
  for (const auto& segment : llvm::cantFail(file.program_headers())) {
    if (segment.p_type != llvm::ELF::PT_NOTE) continue;
    llvm::Error error = llvm::Error::success();
    for (const auto& note : file.notes(segment, error)) {
      if (note.getType() == llvm::ELF::NT_GNU_BUILD_ID && note.getName() == "GNU")
        id = note.getDescAsStringRef(segment.p_align);
    }
    llvm::consumeError(std::move(error));
  }
  return id;
}

}  // namespace pipec::cache
