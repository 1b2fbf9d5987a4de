#include "compiler/externs/Link.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/Support/MathExtras.h>
#include <llvm/Support/Regex.h>
#include <llvm/Support/xxhash.h>

#include <algorithm>
#include <filesystem>

#include "compiler/externs/Cuda.h"
#include "compiler/externs/Diagnostics.h"
#include "compiler/externs/Inliner.h"

namespace pipec::externs {
namespace {

using Role = ir::Extern::Role;

/// The driver defines these.
constexpr std::string_view kSystemCalls[] = {"vprintf", "malloc", "free", "__assertfail"};

/// As C lays a struct out.
struct Layout {
  explicit Layout(const rt::Type& type) {
    if (type.kind == rt::Type::Kind::Scalar) {
      bytes = alignment = bytesOf(type.scalar);
      offsets = {0};
    }
    for (const rt::Type& part : type.parts) {
      const Layout field(part);
      bytes = llvm::alignTo(bytes, field.alignment);
      for (const uint64_t offset : field.offsets) offsets.push_back(bytes + offset);
      bytes += field.bytes;
      alignment = std::max(alignment, field.alignment);
    }
    bytes = llvm::alignTo(bytes, alignment);
  }

  uint64_t bytes = 0, alignment = 1;
  std::vector<uint64_t> offsets;  ///< Of its leaves.
};

/// PTX often gives only the size.
bool mayHold(const Formal& formal, const rt::Type& type, bool widensNumbers) {
  if (type.kind != rt::Type::Kind::Scalar)
    return std::cmp_equal(formal.bytes, llvm::alignTo(Layout(type).bytes, formal.alignment));
  const int64_t bytes = bytesOf(type.scalar);
  if (formal.bytes != bytes && !(widensNumbers && formal.bytes == std::max<int64_t>(bytes, 4))) return false;
  return formal.type[1] == 'b' || (formal.type[1] == 'f') == isFloat(type.scalar);
}

std::optional<int64_t> mostThreadsOf(const Definition& kernel) {
  llvm::SmallVector<llvm::StringRef> parts;
  if (!llvm::Regex(R"(\.(max|req)ntid([0-9, ]+))").match(kernel.directives, &parts)) return std::nullopt;
  int64_t threads = 1;
  for (const llvm::StringRef spelled : llvm::split(parts[2], ',')) {
    if (uint16_t extent = 0; !spelled.trim().getAsInteger(10, extent))
      threads = std::min<int64_t>(threads * extent, INT32_MAX);
  }
  return threads;
}

class Linker {
 public:
  Linker(const ir::Extern& declared, std::string_view ptx, const std::string& symbol, int arch)
      : declared_(declared), file_(ptx), callee_(file_.find(symbol)) {
    if (file_.arch > arch)
      throw BadPtx(fmt::format("it is for sm_{}, and the script is compiled for sm_{}", file_.arch, arch));
    const auto kind = declared.result ? Definition::Kind::Function : Definition::Kind::Kernel;
    if (!callee_ || callee_->kind != kind)
      disagree(declared,
               fmt::format("it has no {} `{}`", declared.result ? "device function" : "kernel", declared.symbol));
    // Two files may each have a helper of one name.
    suffix_ = fmt::format("_{:016x}", llvm::xxh3_64bits(std::string(ptx) + symbol));
    for (const Definition* needed : file_.neededBy(*callee_)) {
      definitions_ += needed->text + '\n';
      if (llvm::is_contained(kSystemCalls, needed->name) && needed->isExternal) continue;
      if (needed->isExternal && !llvm::StringRef(needed->text).contains(".shared"))
        throw BadPtx(fmt::format("it uses `{}`, which it does not define", llvm::demangle(needed->name)));
      names_.push_back(needed->name);
    }
  }

  Linked function(std::span<const ir::Extern::Parameter> parameters, const rt::Type& result) const {
    const ir::Extern::Parameter given[] = {{"", result}};
    const Packing arguments = pack(parameters, callee_->parameters), results = pack(given, callee_->results);
    Definition own = *callee_;
    own.body = renamed(own.body, names_, suffix_);
    return {with({.text = inlined(own, '$'),
                  .definitions = renamed(definitions_, names_, suffix_),
                  .isHarmless = onlyComputes(own),
                  .instructions = std::ranges::count(own.body, ';')}),
            arguments, results};
  }

  /// It gets the frame and a word for each parameter, as the script's own kernels do, and does nothing once a check has
  /// failed. What it would read then is no longer what the script says.
  Linked kernel() const {
    requireCount(declared_.parameters.size(), callee_->parameters, "parameter");
    std::string parameters = ".param .u64 pipe_frame";
    for (const auto [parameter, formal] : llvm::zip_equal(declared_.parameters, callee_->parameters)) {
      require(mayHold(formal, parameter.role == Role::Scalar ? parameter.type : rt::Type{.scalar = Scalar::U64}, false),
              parameter);
      parameters += fmt::format(",\n\t.param .align 8 .b8 {}[8]", formal.name);
    }
    const std::string name = "pipe_extern_" + declared_.name + suffix_;
    const std::string entry = fmt::format(
        ".visible .entry {}(\n\t{}\n)\n{}\n{{\n\t.reg .b64 pipe_failure;\n\t.reg .pred pipe_has_failed;\n"
        "\tld.param.u64 pipe_failure, [pipe_frame];\n\tld.global.u64 pipe_failure, [pipe_failure];\n"
        "\tsetp.ne.u64 pipe_has_failed, pipe_failure, 0;\n\t@pipe_has_failed ret;\n{}}}\n",
        name, parameters, callee_->directives, callee_->body);
    return {.callee = with({.text = name, .definitions = renamed(definitions_ + entry, names_, suffix_)}),
            .mostThreads = mostThreadsOf(*callee_)};
  }

 private:
  ir::ExternPtr with(ir::Extern::Code code) const {
    auto linked = std::make_shared<ir::Extern>(declared_);
    code.version = file_.version;
    linked->code = std::move(code);
    return linked;
  }

  void requireCount(size_t count, const std::vector<Formal>& formals, std::string_view what) const {
    if (formals.size() == count) return;
    disagree(declared_, fmt::format("there it has {} {}{}", formals.size(), what, formals.size() == 1 ? "" : "s"));
  }

  void require(bool agrees, const ir::Extern::Parameter& parameter) const {
    if (agrees) return;
    disagree(declared_,
             fmt::format("there {} is not {}`{}`", parameter.name.empty() ? "its result" : '`' + parameter.name + '`',
                         parameter.role == Role::Scalar ? "" : "a pointer to ", toString(parameter.type)));
  }

  Packing pack(std::span<const ir::Extern::Parameter> parameters, const std::vector<Formal>& formals) const {
    requireCount(parameters.size(), formals, &formals == &callee_->results ? "result" : "parameter");
    const std::vector<int64_t> starts = wordStartsOf(formals);
    Packing packing{.words = starts.back()};
    for (const auto [parameter, formal, start] : llvm::zip(parameters, formals, starts)) {
      require(mayHold(formal, parameter.type, true), parameter);
      for (const uint64_t offset : Layout(parameter.type).offsets)
        packing.leaves.push_back({(4 * start) + static_cast<int64_t>(offset), parameter.type.parts.empty()});
    }
    return packing;
  }

  const ir::Extern& declared_;
  PtxFile file_;
  const Definition* callee_;
  std::string suffix_, definitions_;
  std::vector<std::string> names_;  ///< Of those definitions.
};

Linked linkCuda(const ir::Extern& declared, int arch) {
  const auto [ptx, symbol] = compileCuda(declared, arch);
  const Linker linker(declared, ptx, symbol, arch);
  if (!declared.result) return linker.kernel();
  std::vector<ir::Extern::Parameter> leaves;
  for (const auto& parameter : declared.parameters) {
    for (const rt::Leaf leaf : rt::leavesOf(parameter.type))
      leaves.push_back({parameter.name, {.scalar = leaf.scalar}});
  }
  rt::Type result{.kind = rt::Type::Kind::Tuple};
  for (const rt::Leaf leaf : rt::leavesOf(*declared.result)) result.parts.push_back({.scalar = leaf.scalar});
  return linker.function(leaves, result);
}

}  // namespace

Linked link(const ir::Extern& declared, int arch) {
  const Source& file = declared.files.front();
  try {
    if (file.text.find('\0') != std::string::npos) throw BadPtx("it is not text in UTF-8");
    if (std::filesystem::path(file.path).extension() != ".ptx") return linkCuda(declared, arch);
    const Linker linker(declared, file.text, declared.symbol, arch);
    return declared.result ? linker.function(declared.parameters, *declared.result) : linker.kernel();
  } catch (const BadPtx& fault) {
    refuse(declared, kUnusable, file.path, fault.what());
  }
}

}  // namespace pipec::externs
