// A script as the formatter sees it: its tokens, each with what the syntax says of its place on the page.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "compiler/syntax/Source.h"

namespace pipec::format {

struct Comment {
  std::string_view text;
  bool followsBlank;
};

/// How a word is indented if it starts a line.
struct Indent {
  enum class Kind : uint8_t {
    Inside,   ///< One level more than the anchor's line.
    Closing,  ///< As that line, though comments above it are still inside.
    Else,     ///< As that line if the anchor starts it, and otherwise inside.
  };

  std::optional<size_t> anchor;  ///< The word that starts what this one continues. None at top level.
  Kind kind = Kind::Inside;
};

/// A place where a long line may be broken.
struct Joint {
  enum class Kind : uint8_t {
    Plain,
    Stage,    ///< A pipeline breaks at all of its stages.
    Opening,  ///< After a bracket, whose closer then starts a line too.
    Body,     ///< After `=` or `=>`, which is the last resort.
  };

  Kind kind;
  size_t depth;    ///< Of the construct that it parts, in the parse tree.
  size_t end = 0;  ///< One past that construct's last word.
};

/// Line ends and the `;` between statements are not words. The last word is the script's end, and has no text.
struct Word {
  std::string_view text;
  size_t type;
  bool followsStatement = false;  ///< Whether it starts a statement that is not the first of its block.
  bool opensBlock = false;
  size_t closer = 0;  ///< Of an opening bracket.

  bool spaced = true;  ///< Whether a space parts it from the word before, on one line.
  Indent indent;
  std::optional<Joint> joint;  ///< Before it.

  // What the author wrote between it and the word before.
  std::string_view commentAfterLast;
  std::vector<Comment> commentsAbove;
  bool startsLine = false;
  bool followsBlank = false;
};

/// Throws `CompileError` for a script that does not parse.
std::vector<Word> wordsOf(const Source& script);

/// Whether the line's end would not end a statement that ends with this word.
bool needsSemicolon(const Word& last);

}  // namespace pipec::format
