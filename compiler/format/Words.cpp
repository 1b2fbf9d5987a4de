#include "compiler/format/Words.h"

#include <algorithm>
#include <initializer_list>
#include <utility>

#include "compiler/syntax/ParseTree.h"
#include "compiler/syntax/Parser.h"

namespace pipec::format {
namespace {

using syntax::as;
using syntax::P;
using Rule = antlr4::ParserRuleContext;

bool isAnyOf(size_t number, std::initializer_list<size_t> numbers) {
  return std::ranges::find(numbers, number) != numbers.end();
}

bool isRule(const Rule* rule, std::initializer_list<size_t> numbers) {
  return rule && isAnyOf(rule->getRuleIndex(), numbers);
}

bool isOpener(size_t type) {
  return isAnyOf(type, {P::PAREN_OPEN, P::PARAMETERS_OPEN, P::SQUARE_OPEN, P::BRACE_OPEN, P::RECORD_OPEN});
}

bool isCloser(size_t type) { return isAnyOf(type, {P::PAREN_CLOSE, P::SQUARE_CLOSE, P::BRACE_CLOSE}); }

/// Whether its lines are indented from where the rule around it starts, and not from its own start.
bool leansOnParent(const Rule& rule) {
  if (isRule(&rule, {P::RuleBlock}))
    return isRule(static_cast<Rule*>(rule.parent), {P::RuleArm, P::RuleStatement, P::RuleFunctionBody});
  return isRule(&rule, {P::RuleStatements, P::RuleFunctionBody, P::RuleParameters, P::RulePatterns, P::RuleTypes,
                        P::RuleFieldTypes, P::RuleExpressions, P::RuleFields, P::RuleSubscripts, P::RuleArms,
                        P::RuleExternFunction, P::RuleExternKernel, P::RuleExternParameters, P::RuleKernelParameters});
}

/// A token, and the rule that it stands directly in.
struct Leaf {
  size_t type = antlr4::Token::EOF;
  Rule* rule = nullptr;

  bool clingsToNext() const {
    if (isOpener(type)) return type != P::BRACE_OPEN;
    return isAnyOf(type, {P::DOT, P::ELLIPSIS}) || isRule(rule, {P::RuleUnary, P::RuleSlice});
  }

  bool clingsTo(const Leaf& last) const {
    switch (type) {
      case P::COMMA:
      case P::SEMICOLON:
      case P::PAREN_CLOSE:
      case P::SQUARE_CLOSE: return true;
      case P::COLON: return last.type != P::COMMA;
      // `1.0` would be a float.
      case P::DOT:
      case P::POSITION: return last.type != P::INTEGER;
      case P::BRACE_CLOSE: return !isRule(rule, {P::RuleBlock}) || last.type == P::BRACE_OPEN;
      case P::PAREN_OPEN:
        return isRule(
            rule, {P::RuleArguments, P::RuleStatement, P::RuleExported, P::RuleExternFunction, P::RuleExternKernel});
      case P::SQUARE_OPEN: return isRule(rule, {P::RuleSuffix});
      default: return false;
    }
  }

  std::optional<Joint::Kind> jointBefore() const {
    if (type == P::PIPE) return Joint::Kind::Stage;
    return isAnyOf(type, {P::AND, P::OR, P::ELSE}) ? std::optional(Joint::Kind::Plain) : std::nullopt;
  }

  std::optional<Joint::Kind> jointAfter() const {
    if (isAnyOf(type, {P::BRACE_OPEN, P::RECORD_OPEN}) || (type == P::SQUARE_OPEN && as<P::ArrayPrimaryContext>(rule)))
      return Joint::Kind::Opening;
    if (isAnyOf(type, {P::ASSIGN, P::UPDATE, P::MAPS_TO})) return Joint::Kind::Body;
    const bool isOperator = rule->getRuleIndex() >= P::RuleComparison && rule->getRuleIndex() <= P::RuleProduct;
    return isOperator || type == P::COMMA ? std::optional(Joint::Kind::Plain) : std::nullopt;
  }
};

/// Reads the white space and the comments between two words.
void readGap(std::string_view gap, bool followsWord, Word& word) {
  size_t lineEnds = 0;
  while (!gap.empty()) {
    std::string_view piece = gap.substr(0, gap.front() == '#' ? gap.find('\n') : 1);
    gap.remove_prefix(piece.size());
    if (piece == "\n") {
      ++lineEnds;
      word.startsLine = true;
    } else if (piece.front() == '#') {
      piece = piece.substr(0, piece.find_last_not_of(" \t\r") + 1);
      if (followsWord && !word.startsLine) {
        word.commentAfterLast = piece;
      } else {
        word.commentsAbove.push_back({piece, std::exchange(lineEnds, 0) > 1});
      }
    }
  }
  word.followsBlank = lineEnds > 1;
}

class Reader {
 public:
  explicit Reader(const Source& source) : source_(source) {}

  std::vector<Word> read(P::ScriptContext& script) && {
    visit(*script.statements(), std::nullopt, 0);
    next_ = {};
    const auto size = static_cast<uint32_t>(source_.text.size());
    append({&source_, size, size}, antlr4::Token::EOF);
    return std::move(words_);
  }

 private:
  void visit(Rule& rule, std::optional<size_t> outerAnchor, size_t depth) {
    const size_t first = words_.size();
    const std::optional<size_t> anchor = leansOnParent(rule) ? outerAnchor : first;
    const bool isStatements = isRule(&rule, {P::RuleStatements});
    std::vector<size_t> joints;
    const auto addJoint = [&](std::optional<Joint::Kind> kind) {
      if (!kind) return;
      next_.joint = {*kind, depth};
      joints.push_back(words_.size());
    };
    for (antlr4::tree::ParseTree* child : rule.children) {
      auto* terminal = dynamic_cast<antlr4::tree::TerminalNode*>(child);
      if (terminal && isStatements) continue;
      if (words_.size() > first) {
        next_.indent = {anchor};
        next_.followsStatement = isStatements;
      }
      if (!terminal) {
        visit(*static_cast<Rule*>(child), anchor, depth + 1);
        continue;
      }
      const Leaf leaf{terminal->getSymbol()->getType(), &rule};
      addJoint(leaf.jointBefore());
      add(leaf, syntax::rangeOf(source_, terminal->getSymbol()));
      addJoint(leaf.jointAfter());
    }
    // The joint after a last comma is the next word's, which is a closer and takes none.
    for (const size_t word : joints) {
      if (word < words_.size() && words_[word].joint) words_[word].joint->end = words_.size();
    }
  }

  void add(const Leaf& leaf, Range range) {
    next_.spaced = !last_.clingsToNext() && !leaf.clingsTo(last_);
    next_.opensBlock = leaf.type == P::BRACE_OPEN;
    if (leaf.type == P::ELSE) next_.indent.kind = Indent::Kind::Else;
    if (isOpener(leaf.type)) open_.push_back(words_.size());
    if (isCloser(leaf.type)) {
      next_.indent.kind = Indent::Kind::Closing;
      next_.joint.reset();
      words_[open_.back()].closer = words_.size();
      open_.pop_back();
    }
    append(range, leaf.type);
    last_ = leaf;
  }

  void append(Range range, size_t type) {
    next_.text = syntax::textOf(range);
    next_.type = type;
    readGap(syntax::textOf({&source_, read_, range.begin}), !words_.empty(), next_);
    read_ = range.end;
    words_.push_back(std::exchange(next_, {}));
  }

  const Source& source_;
  std::vector<Word> words_;
  Word next_;  ///< What the rules around it have said of the word to come.
  Leaf last_;
  std::vector<size_t> open_;
  uint32_t read_ = 0;
};

}  // namespace

std::vector<Word> wordsOf(const Source& script) {
  std::vector<Word> words;
  TextRead read;
  syntax::withParseTree(wholeOf(script), syntax::lex(wholeOf(script), read),
                        [&](P::ScriptContext& tree) { words = Reader(script).read(tree); });
  return words;
}

bool needsSemicolon(const Word& last) { return last.type == P::BARE_OPERATOR; }

}  // namespace pipec::format
