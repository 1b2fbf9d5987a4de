// From ANTLR's tokens and parse tree back to the source.
#pragma once

#include <PipeParser.h>

#include <cstdint>
#include <functional>
#include <typeinfo>
#include <vector>

#include "compiler/syntax/Source.h"
#include "compiler/syntax/Token.h"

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

/// Parses the tokens of that part of a source. The tree lives only while `visit` runs.
void withParseTree(Range part, std::vector<Token> tokens, const std::function<void(P::ScriptContext&)>& visit);

}  // namespace pipec::syntax
