#include "compiler/externs/Bind.h"

#include <algorithm>
#include <map>
#include <set>

#include "compiler/backend/Ptx.h"
#include "compiler/externs/Diagnostics.h"
#include "compiler/externs/Link.h"
#include "compiler/ir/Rewriter.h"

namespace pipec::externs {
namespace {

using namespace ir;

constexpr int64_t kWordBytes = 4;

Scalar unsignedLike(Scalar type) {
  constexpr Scalar kByBytes[] = {Scalar::U8, Scalar::U16, Scalar::U32, Scalar::U64};
  return kByBytes[std::countr_zero(static_cast<unsigned>(bytesOf(type)))];
}

ExternPtr calleeOf(const Stmt& stmt) {
  if (const auto* call = stmt.as<Call>()) return call->callee;
  return stmt.is<Launch>() ? stmt.as<Launch>()->callee : nullptr;
}

class Binder : public Rewriter {
 public:
  Binder(Builder& builder, std::optional<int> arch) : Rewriter(builder), arch_(arch) {}

 protected:
  Values rewrite(const Stmt& stmt) override {
    if (stmt.is<OnGpu>()) return {b_.boolean(arch_.has_value())};
    // The other arm may hold what this device cannot run.
    if (const auto* branch = stmt.as<If>()) {
      if (const auto known = m_.constantOf(mapped(branch->condition)))
        return apply(*known ? branch->then : branch->otherwise, {});
    }
    Node node = copy(stmt);
    if (const auto* call = std::get_if<Call>(&node)) return emitCall(*call, linked(call->callee));
    if (auto* launch = std::get_if<Launch>(&node)) bindKernel(*launch, linked(launch->callee));
    return b_.emit(std::move(node));
  }

 private:
  const Linked& linked(const ExternPtr& declared) {
    if (!arch_) refuse(*declared, kNoBody, declared->name);
    if (!linked_.contains(declared)) linked_[declared] = link(*declared, *arch_);
    return linked_.at(declared);
  }

  void bindKernel(Launch& launch, const Linked& code) const {
    int64_t threads = 1;
    for (const Value extent : launch.block) threads *= static_cast<int64_t>(m_.constantOf(extent).value());
    if (code.mostThreads && threads > *code.mostThreads) {
      disagree(*launch.callee,
               fmt::format("there a block has at most {} threads, and here `block` is {}", *code.mostThreads, threads));
    }
    launch.callee = code.callee;
  }

  Values emitCall(const Call& call, const Linked& code) {
    Values words(code.arguments.words, m_.constant(Scalar::U32, 0));
    for (const auto [value, place] : llvm::zip_equal(call.arguments, code.arguments.leaves)) put(words, place, value);
    words = b_.emit(Call{code.callee, std::move(words), std::vector(code.result.words, Scalar::U32)});
    Values results;
    for (const auto [type, place] : llvm::zip_equal(call.results, code.result.leaves))
      results.push_back(get(words, place, type));
    return results;
  }

  Value shifted(Op op, Value value, int64_t bits) {
    return bits == 0 ? value : b_.compute(op, {value, b_.integer(bits)});
  }

  void put(Values& words, Packing::Place place, Value value) {
    const Scalar type = m_.scalarOf(value);
    if (isFloat(type)) {
      value = b_.bitcast(unsignedLike(type), value);
    } else if (!place.fillsWord) {
      value = b_.cast(unsignedLike(type), value);
    }
    Value* word = &words[place.byte / kWordBytes];
    *word = b_.compute(Op::Or, {*word, shifted(Op::Shl, b_.cast(Scalar::U32, value), place.byte % kWordBytes * 8)});
    if (bytesOf(type) > kWordBytes) word[1] = b_.cast(Scalar::U32, shifted(Op::Shr, value, 32));
  }

  Value get(const Values& words, Packing::Place place, Scalar type) {
    const Value* word = &words[place.byte / kWordBytes];
    Value bits = b_.cast(unsignedLike(type), shifted(Op::Shr, *word, place.byte % kWordBytes * 8));
    if (bytesOf(type) > kWordBytes)
      bits = b_.compute(Op::Or, {bits, shifted(Op::Shl, b_.cast(Scalar::U64, word[1]), 32)});
    return isFloat(type) ? b_.bitcast(type, bits) : b_.cast(type, bits);
  }

  std::optional<int> arch_;
  std::map<ExternPtr, Linked> linked_;
};

}  // namespace

void bindExterns(Module& module, std::optional<int> arch) {
  if (!externsOf(module).empty()) rewriteModule<Binder>(module, arch);
}

std::vector<ExternPtr> externsOf(const Module& module) {
  std::vector<ExternPtr> found;
  walk(module.body, [&](const Stmt& stmt) {
    if (const ExternPtr callee = calleeOf(stmt); callee && !llvm::is_contained(found, callee)) found.push_back(callee);
  });
  return found;
}

std::string withDefinitions(std::string ptx, std::span<const ExternPtr> externs) {
  std::set<std::string_view> added;
  for (const ExternPtr& each : externs) {
    const Extern::Code& code = each->code.value();
    backend::addToPtx(ptx, added.insert(code.definitions).second ? code.definitions : "", code.version);
  }
  return ptx;
}

}  // namespace pipec::externs
