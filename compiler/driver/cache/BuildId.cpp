#include "compiler/driver/cache/BuildId.h"

#include <link.h>
#include <llvm/Support/MathExtras.h>

#include <cstring>
#include <span>

/// The linker puts this at the start of the program or library that names it.
extern "C" [[gnu::visibility("hidden")]] const ElfW(Ehdr) __ehdr_start;

namespace pipec::cache {
namespace {

std::string_view buildIdAmong(std::string_view notes, size_t alignment) {
  constexpr std::string_view kOwner(ELF_NOTE_GNU, sizeof ELF_NOTE_GNU);
  for (ElfW(Nhdr) note; notes.size() >= sizeof note;) {
    std::memcpy(&note, notes.data(), sizeof note);
    const size_t contents = llvm::alignTo(sizeof note + note.n_namesz, alignment);
    if (note.n_type == NT_GNU_BUILD_ID && notes.substr(sizeof note, note.n_namesz) == kOwner) {
      return notes.substr(contents, note.n_descsz);
    }
    notes.remove_prefix(std::min<size_t>(llvm::alignTo(contents + note.n_descsz, alignment), notes.size()));
  }
  return {};
}

}  // namespace

std::string_view buildId() {
  // Notes are in the first segment, which maps the file from its start.
  const char* file = reinterpret_cast<const char*>(&__ehdr_start);
  const std::span segments(reinterpret_cast<const ElfW(Phdr)*>(file + __ehdr_start.e_phoff), __ehdr_start.e_phnum);
  for (const ElfW(Phdr) & segment : segments) {
    if (segment.p_type != PT_NOTE) continue;
    const std::string_view id = buildIdAmong({file + segment.p_offset, segment.p_filesz}, segment.p_align);
    if (!id.empty()) return id;
  }
  return {};
}

}  // namespace pipec::cache
