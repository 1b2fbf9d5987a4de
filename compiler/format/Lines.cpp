// A line's indentation depends only on the lines above it, and a break is added only on the line at hand or below it.
// So one walk down the script settles everything, and a second finds nothing to do.
#include "compiler/format/Lines.h"

#include <algorithm>
#include <span>
#include <utility>

#include "runtime/values/Excerpt.h"

namespace pipec::format {
namespace {

constexpr size_t kWidth = 120;
constexpr size_t kIndent = 2;
constexpr size_t kBeforeComment = 2;

struct Line {
  std::string text;
  std::string_view comment = {};  ///< After code.
};

/// Comments that end neighbouring lines start in one column.
std::string join(std::span<const Line> lines) {
  std::string text;
  size_t column = 0;
  for (size_t i = 0; i < lines.size(); ++i) {
    text += lines[i].text;
    if (lines[i].comment.empty()) {
      column = 0;
    } else {
      for (size_t j = column == 0 ? i : lines.size(); j < lines.size() && !lines[j].comment.empty(); ++j)
        column = std::max(column, countCharacters(lines[j].text) + kBeforeComment);
      text.append(column - countCharacters(lines[i].text), ' ').append(lines[i].comment);
    }
    text += '\n';
  }
  return text;
}

class Layout {
 public:
  explicit Layout(std::vector<Word> words) : words_(std::move(words)), indents_(words_.size()) {}

  std::string run() && {
    breakBrackets();
    for (size_t first = 0;;) {
      const size_t indent = indentOf(words_[first]);
      addComments(first, indent);
      if (first + 1 == words_.size()) return join(lines_);
      joinElse(first);
      while (shorten(first, indent)) continue;
      first = addLine(first, indent);
    }
  }

 private:
  /// A block that takes several lines has a line for each statement and for its end.
  void breakBrackets() {
    words_.front().startsLine = words_.back().startsLine = true;
    size_t nextBreak = words_.size();
    for (size_t i = words_.size() - 1; i-- > 0;) {
      if (words_[i + 1].startsLine) nextBreak = i + 1;
      if (nextBreak <= words_[i].closer && (words_[i].opensBlock || nextBreak == i + 1)) open(i);
    }
    partStatements(0, words_.size());
  }

  void open(size_t opener) {
    const size_t closer = words_[opener].closer;
    words_[opener + 1].startsLine = words_[closer].startsLine = true;
    partStatements(opener + 1, closer);
  }

  void partStatements(size_t first, size_t end) {
    for (size_t i = first; i < end; i = std::max(i + 1, words_[i].closer))
      words_[i].startsLine |= words_[i].followsStatement;
  }

  /// Whether the line starts with `} else`, which stays together.
  bool startsWithElse(size_t first) const {
    return words_[first].indent.kind == Indent::Kind::Closing && words_[first + 1].indent.kind == Indent::Kind::Else;
  }

  void joinElse(size_t first) {
    Word& next = words_[first + 1];
    if (startsWithElse(first) && next.commentAfterLast.empty() && next.commentsAbove.empty()) next.startsLine = false;
  }

  size_t indentOf(const Word& word) const {
    const auto [anchor, kind] = word.indent;
    if (!anchor) return 0;
    const bool isLevel = kind == Indent::Kind::Closing || (kind == Indent::Kind::Else && words_[*anchor].startsLine);
    return indents_[*anchor] + (isLevel ? 0 : kIndent);
  }

  static std::string_view separatorBefore(const Word& word) {
    if (word.followsStatement) return "; ";
    return word.spaced ? " " : "";
  }

  /// The first word after `first` that passes the margin, if its line has one.
  std::optional<size_t> overflowOf(size_t first, size_t indent) const {
    size_t column = indent + countCharacters(words_[first].text);
    for (size_t i = first + 1; !words_[i].startsLine; ++i) {
      column += separatorBefore(words_[i]).size() + countCharacters(words_[i].text);
      if (column > kWidth) return i;
    }
    return std::nullopt;
  }

  /// Whether the line was too long, and could be broken.
  bool shorten(size_t first, size_t indent) {
    const std::optional<size_t> overflow = overflowOf(first, indent);
    const std::optional<size_t> word = overflow ? bestJoint(first, *overflow, indent) : std::nullopt;
    if (!word) return false;
    const Joint joint = words_[*word].joint.value();
    words_[*word].startsLine = true;
    if (joint.kind == Joint::Kind::Opening) open(*word - 1);
    for (size_t i = first; joint.kind == Joint::Kind::Stage && i < joint.end; ++i) {
      const std::optional<Joint>& other = words_[i].joint;
      if (other && other->depth == joint.depth && other->end == joint.end) words_[i].startsLine = true;
    }
    return true;
  }

  /// The last joint of the outermost construct that crosses the margin.
  std::optional<size_t> bestJoint(size_t first, size_t overflow, size_t indent) const {
    std::optional<size_t> best, body;
    for (size_t i = first + 1; !words_[i].startsLine && (i <= overflow || !(best || body)); ++i) {
      const std::optional<Joint>& joint = words_[i].joint;
      if (!joint || joint->end <= overflow || (i == first + 1 && startsWithElse(first))) continue;
      if (joint->kind != Joint::Kind::Body) {
        if (!best || joint->depth <= words_[*best].joint.value().depth) best = i;
      } else if (!body && i <= overflow && fitsAlone(i, indent + kIndent)) {
        body = i;
      }
    }
    return best ? best : body;
  }

  bool fitsAlone(size_t first, size_t indent) const {
    return indent + countCharacters(words_[first].text) <= kWidth && !overflowOf(first, indent);
  }

  /// With the blank lines among them, of which none stands just inside a bracket or at an end of the script.
  void addComments(size_t first, size_t indent) {
    const Word& word = words_[first];
    const bool closes = word.indent.kind == Indent::Kind::Closing;
    bool takesBlank = first > 0 && words_[first - 1].closer == 0;
    for (const auto& [text, followsBlank] : word.commentsAbove) {
      if (std::exchange(takesBlank, true) && followsBlank) lines_.emplace_back();
      lines_.push_back({std::string(indent + (closes ? kIndent : 0), ' ').append(text)});
    }
    if (takesBlank && word.followsBlank && !closes && !word.text.empty()) lines_.emplace_back();
  }

  /// Gives the next line's first word.
  size_t addLine(size_t first, size_t indent) {
    std::string text(indent, ' ');
    size_t i = first;
    do {
      text.append(i == first ? "" : separatorBefore(words_[i])).append(words_[i].text);
      indents_[i] = indent;
    } while (!words_[++i].startsLine);
    if (words_[i].followsStatement && needsSemicolon(words_[i - 1])) text += ';';
    lines_.push_back({std::move(text), words_[i].commentAfterLast});
    return i;
  }

  std::vector<Word> words_;
  std::vector<size_t> indents_;  ///< Of each word's line.
  std::vector<Line> lines_;
};

}  // namespace

std::string layOut(std::vector<Word> words) { return Layout(std::move(words)).run(); }

}  // namespace pipec::format
