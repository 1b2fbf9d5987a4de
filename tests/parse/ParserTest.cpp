#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "compiler/syntax/Diagnostic.h"
#include "compiler/syntax/Parser.h"
#include "tests/parse/Sketch.h"

namespace pipec {
namespace {

using Names = std::vector<std::string>;

/// The script's tree, or the id of its error.
std::string tree(const std::string& text) {
  try {
    return ast::sketch(parse(Source{"test.pipe", text}));
  } catch (const CompileError& error) {
    return std::string(error.id());
  }
}

std::string report(const std::string& text) {
  try {
    parse(Source{"test.pipe", text});
    return "no error";
  } catch (const CompileError& error) {
    return error.what();
  }
}

std::string repeated(const std::string& piece, int times) {
  std::string text;
  for (int i = 0; i < times; ++i) text += piece;
  return text;
}

std::string textAt(Range range) { return range.source->text.substr(range.begin, range.end - range.begin); }

TEST(Parser, OperatorsBindAsListed) {
  EXPECT_EQ(tree("a or b and not c == d | e ^ f & g << h + i * -j ** k.l"),
            "(or a (and b (not (== c (| d (^ e (& f (<< g (+ h (* i (- (** j (. k l)))))))))))))");
  EXPECT_EQ(tree("a - b - c // d % e"), "(- (- a b) (% (// c d) e))");
  EXPECT_EQ(tree("a ** -b ** ~c"), "(** a (- (** b (~ c))))");
  EXPECT_EQ(tree("(a < b) < c"), "(< (< a b) c)");
  EXPECT_EQ(tree("x => a or b |> f"), "(=> x - (f (or a b)))");
}

TEST(Parser, StagesAreCalls) {
  EXPECT_EQ(tree("x |> f |> g(a, b) |> h()"), "(h (g (f x) a b))");
  EXPECT_EQ(tree("x |> (f(a))"), "((f a) x)");
  EXPECT_EQ(tree("x |> (y => y)"), "((=> y - y) x)");
}

TEST(Parser, FunctionsTakePatterns) {
  EXPECT_EQ(tree("((k, v), _i) => k"), "(=> (tuple k v) _i - k)");
  EXPECT_EQ(tree("(a: f32, _, _) => b => a"), "(=> (: a f32) _ _ - (=> b - a))");
  EXPECT_EQ(tree("() => 1"), "(=> - 1)");
  EXPECT_EQ(tree("fn f(a) -> [T] { a }"), "(fn f (=> a (array T) {a}))");
  EXPECT_EQ(tree("fn f() = {a: 1}"), "(fn f (=> - (record a 1)))");
}

TEST(Parser, BareOperatorsAreFunctions) {
  EXPECT_EQ(tree("f(+, -, -a, and, >=)"), "(f + - (- a) and >=)");
  EXPECT_EQ(tree("let f = (**)"), "(let f - **)");
  EXPECT_EQ(tree("f(a +)"), "expected");
}

TEST(Parser, SlicesMayOmitAnyPart) {
  EXPECT_EQ(tree("a[i][:][i:][:j][::k][i::k][i:j:]"),
            "(slice (slice (slice (slice (slice (slice (index a i) - - -) i - -) - j -) - - k) i - k) i j -)");
}

TEST(Parser, FieldsMayBePositionsOrKeywords) {
  EXPECT_EQ(tree("t.0.12.x"), "(. (. (. t 0) 12) x)");
  EXPECT_EQ(tree("{if: r.type, or: r.true}"), "(record if or (. r type) (. r true))");
  EXPECT_EQ(tree("type T = {in: i8, let: (str, [u8])}"), "(type T (record in let i8 (tuple str (array u8))))");
  EXPECT_EQ(tree("r.or\nr.not\nx"), "(. r or); (. r not); x");
}

TEST(Parser, BracesStartARecordOnlyBeforeANameAndAColon) {
  EXPECT_EQ(tree("{\n\n  a: 1,\n  b: 2\n}"), "(record a b 1 2)");
  EXPECT_EQ(tree("{ a }; {}; { let a: T = 1; a }"), "{a}; {}; {(let a T 1); a}");
}

TEST(Parser, TrailingCommasChangeNothing) {
  EXPECT_EQ(tree("f([a,], (a, b,), (a,), {a: 1,},)"), "(f (array a) (tuple a b) a (record a 1))");
  EXPECT_EQ(tree("fn f((a, b,): (T, U,), c: {d: T,},) = a"),
            "(fn f (=> (: (tuple a b) (tuple T U)) (: c (record d T)) - a))");
}

TEST(Parser, ReadsLiterals) {
  EXPECT_EQ(tree("[1_000, 0xff_FF, 007, 2.5, 1e3, 1_0.5E-1, 1e999, true, false, inf]"),
            "(array 1000 0xffFF 007 2.5f 1000f 1.05f inff #t #f inf)");
  EXPECT_EQ(tree(R"(['a', '\n', '\'', '\0', '#', 'é', '😀'])"), "(array 97 10 39 0 35 233 128512)");
  EXPECT_EQ(tree(R"("é#\t\r\\\"'")"), "\"é#\t\r\\\"'\"");
}

TEST(Parser, ReadsStatements) {
  EXPECT_EQ(tree("input a: [f32]; input k: i64 = 1"), "(input a (array f32) -); (input k i64 1)");
  EXPECT_EQ(tree("output a = 1; output b: T = 2"), "(output a - 1); (output b T 2)");
  EXPECT_EQ(tree("var (a, _) = t; (a, (b, _)) = t"), "(var (tuple a _) - t); (= (tuple a (tuple b _)) t)");
  EXPECT_EQ(tree("for (i, x) in xs { while x { break } }"), "(for (tuple i x) xs {(while x {break})})");
  EXPECT_EQ(tree("if a { 1 } else if b { 2 } else { 3 }; if c {}"), "(if a b {1} {2} {3}); (if c {})");
  EXPECT_EQ(tree(R"(fn f() { import "a" })"), R"((fn f (=> - {(import "a")})))");
}

TEST(Parser, UpdatesAreAssignments) {
  for (std::string op : {"+", "-", "*", "/", "//", "%", "**", "|", "^", "&", "<<", ">>"}) {
    EXPECT_EQ(tree("x " + op + "= a or b"), "(" + op + "= x (or a b))");
  }
}

TEST(Parser, LinesEndStatements) {
  EXPECT_EQ(tree("a\n-b\n(c, d)\n[e]\n{f}\nnot g"), "a; (- b); (tuple c d); (array e); {f}; (not g)");
  EXPECT_EQ(tree("f(x => {\n  a\n  -b\n})"), "(f (=> x - {a; (- b)}))");
  EXPECT_EQ(tree("a\norder\nelsewhere"), "a; order; elsewhere");
  EXPECT_EQ(tree("\n;;# nothing\n"), "");
  for (const char* text : {"a\n+ b", "a\n.b", "a\n= b", "a\n=> b", "if a\n{ b }", "a;\n|> f", "if a {} else\n{}"}) {
    EXPECT_EQ(tree(text), "expected") << text;
  }
}

TEST(Parser, LinesContinueInTheListedWays) {
  EXPECT_EQ(tree("(a\n- b); [a\n- b]; {x: a\n- b}"), "(- a b); (array (- a b)); (record x (- a b))");
  EXPECT_EQ(tree("x =\n a + # why\n\n b; x *=\n not\n y"), "(= x (+ a b)); (*= x (not y))");
  EXPECT_EQ(tree("x =>\n a |>\n f"), "(=> x - (f a))");
  EXPECT_EQ(tree("a\n and b\n or c\n\n # why\n |> f"), "(f (or (and a b) c))");
  EXPECT_EQ(tree("if a {}\nelse {}"), "(if a {} {})");
}

TEST(Parser, AcceptsAByteOrderMarkAndCarriageReturns) {
  EXPECT_EQ(tree("\xEF\xBB\xBFx # why\r\n |> f\r\ny\r\n"), "(f x); y");
  EXPECT_EQ(report("\xEF\xBB\xBFx yz\r\n"),
            "test.pipe:1:3: error: expected the end of the statement, found `yz`\n  x yz\n    ^~");
}

TEST(Parser, RefusesMalformedUtf8) {
  for (const char* bytes : {"\x80", "\xC3", "\xC3(", "\xC0\xAF", "\xED\xA0\x80", "\xF4\x90\x80\x80", "\xFF\xFE"}) {
    EXPECT_EQ(tree(std::string("# ") + bytes), "invalid-utf8");
  }
}

TEST(Parser, LimitsDepthButNotLength) {
  EXPECT_EQ(tree(repeated("(", 500) + "a" + repeated(")", 500)), "a");
  EXPECT_EQ(report("a" + repeated(" |> f", 4000)), "no error");
  EXPECT_EQ(report("[" + repeated("1, ", 5000) + "]; if a {}" + repeated(" else if a {}", 5000)), "no error");
  for (const char* link : {"+a", "**a", "|>f", ".a", "(a)", "=>a"}) {
    EXPECT_EQ(tree("a" + repeated(link, 12'000)), "too-deep") << link;
  }
  for (const char* start : {"", "let ", "type T = "}) {
    EXPECT_EQ(tree(start + repeated("(", 30'000) + "a" + repeated(")", 30'000)), "too-deep") << start;
  }
}

TEST(Parser, FunctionsListWhatTheyMention) {
  Source source{"test.pipe", "before; fn f(a: T) -> U { let b: V = z.field; w += 1; a |> g(c => c + z) }"};
  std::vector<ast::Stmt> statements = parse(source);
  EXPECT_EQ(std::get<ast::Define>(statements[1].node).function.mentions,
            (Names{"T", "U", "V", "a", "c", "g", "w", "z"}));
}

TEST(Parser, LoopsListWhatTheyAssign) {
  Source source{"test.pipe", "for i in { q = 1; xs } { z = 1; while { c = 1; c } { (a, _) = t; z += 1 } }"};
  std::vector<ast::Stmt> statements = parse(source);
  const auto& outer = std::get<ast::For>(statements[0].node);
  EXPECT_EQ(outer.assigned, (Names{"a", "c", "z"}));
  const auto& inner = std::get<ast::While>(std::get<ast::Block>(outer.body.node).statements[1].node);
  EXPECT_EQ(inner.assigned, (Names{"a", "c", "z"}));
}

TEST(Parser, RangesCountBytesOfTheWholeSource) {
  Source source{"test.pipe", "never ) read é\n(a + \"é\") * b\n  |> f(c)\n( nor this"};
  auto offset = [&](const char* text) { return static_cast<uint32_t>(source.text.find(text)); };
  std::vector<ast::Stmt> statements = parse(Range{&source, offset("(a"), offset("( nor")});
  ASSERT_EQ(statements.size(), 1U);
  const auto& stage = std::get<ast::Expr>(statements[0].node);
  EXPECT_EQ(textAt(stage.range), "f(c)");
  const ast::Expr& product = std::get<ast::Call>(stage.node).arguments[0];
  EXPECT_EQ(textAt(product.range), "(a + \"é\") * b");
  EXPECT_EQ(textAt(std::get<ast::Binary>(product.node).opRange), "*");
}

TEST(Excerpt, CaretCountsCharactersAndKeepsTabs) {
  EXPECT_EQ(report("a\n\t\"é\" \"éé\""),
            "test.pipe:2:6: error: expected the end of the statement, found a string\n"
            "  \t\"é\" \"éé\"\n"
            "  \t    ^~~~");
}

TEST(Excerpt, LongLinesAreCutAroundTheCaret) {
  std::string text = report(repeated("a; ", 500) + "$" + repeated("; a", 500));
  EXPECT_LT(text.size(), 400U);
  size_t shown = text.find("\n  ...");
  size_t marks = text.find("...\n") + 3;
  EXPECT_EQ(text.rfind('$') - shown, text.rfind('^') - marks);
}

}  // namespace
}  // namespace pipec
