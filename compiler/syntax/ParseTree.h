// From ANTLR's tokens and parse tree back to the source.
#pragma once

#include <PipeParser.h>

#include <cstdint>
#include <typeinfo>

#include "compiler/syntax/Source.h"

namespace pipec::syntax {

using P = grammar::PipeParser;

inline Range rangeOf(const Source& source, const antlr4::Token* first, const antlr4::Token* last) {
  return {&source, static_cast<uint32_t>(first->getStartIndex()), static_cast<uint32_t>(last->getStopIndex() + 1)};
}

inline Range rangeOf(const Source& source, const antlr4::Token* token) { return rangeOf(source, token, token); }

/// The node as a `Context`, or null if it is another rule or alternative.
template <class Context>
Context* as(antlr4::tree::ParseTree* node) {
  return typeid(*node) == typeid(Context) ? static_cast<Context*>(node) : nullptr;
}

}  // namespace pipec::syntax
