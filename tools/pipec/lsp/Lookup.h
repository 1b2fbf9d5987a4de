// What the editor shows about a name, and where it jumps from one.
#pragma once

#include <llvm/Support/JSON.h>

#include <cstdint>
#include <string>

#include "tools/pipec/lsp/Analysis.h"
#include "tools/pipec/lsp/Names.h"

namespace pipec::lsp {

llvm::json::Value hoverAt(const Files& files, const Analysis& analysis, uint32_t offset);
llvm::json::Value definitionAt(const Files& files, const ParsedFile& file, uint32_t offset);

/// The comment above it, as Markdown.
std::string documentationOf(const Definition& definition);

/// The names and types of a value's fields. An array has its items' fields, each as an array.
std::vector<std::pair<std::string, checker::Type>> fieldsOf(const checker::Type& owner);

}  // namespace pipec::lsp
