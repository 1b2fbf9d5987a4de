#include "compiler/codegen/exports/Exported.h"

#include <algorithm>

#include "compiler/codegen/exports/HeldPass.h"
#include "compiler/codegen/sort/MergeTile.h"
#include "compiler/ir/RowPass.h"

namespace pipec::codegen {
namespace {

/// For each leaf of the type, the length of its array, or nothing for a scalar. A length is no leaf that anyone holds.
struct HeldLeaf {
  Scalar scalar;
  std::optional<int64_t> length = {};
  bool isLength = false;
};

void addLeaves(const rt::Type& type, std::optional<int64_t> length, std::vector<HeldLeaf>& leaves) {
  if (type.kind == rt::Type::Kind::Scalar) return leaves.push_back({type.scalar, length});
  if (type.isArray()) leaves.push_back({Scalar::I64, length = type.fixedLength().value(), true});
  for (const rt::Type& part : type.parts) addLeaves(part, length, leaves);
}

std::vector<HeldLeaf> heldLeavesOf(const rt::Type& type) {
  std::vector<HeldLeaf> leaves;
  addLeaves(type, std::nullopt, leaves);
  return leaves;
}

int64_t countOf(const HeldLeaf& leaf, int64_t threads) {
  if (leaf.isLength) return 0;
  return leaf.length ? ir::Export::itemsPerThread(*leaf.length, threads) : 1;
}

class Steps {
 public:
  Steps(GpuEmitter& k, const ir::Export& function, const Values& arguments)
      : k_(k), module_(function.module), scope_(k, module_, Access::Plain), holdings_(k, scope_, function.threads) {
    auto next = arguments.begin();
    for (const ir::Module::Port& port : module_.inputs) {
      std::vector<Given>& leaves = inputs_.emplace_back();
      for (const HeldLeaf& leaf : heldLeavesOf(port.type)) {
        const auto first = std::exchange(next, next + countOf(leaf, function.threads));
        leaves.push_back({leaf, {first, next}});
      }
    }
  }

  Values run() && {
    run(module_.body);
    if (k_.sharedBytes() > 0) holdings_.meet();
    return std::move(result_);
  }

 private:
  struct Given {
    HeldLeaf leaf;
    Values values;
  };

  bool isBuffer(ir::Value value) const { return module_.typeOf(value).stored; }

  void run(const ir::Block& block) {
    for (const ir::Stmt* stmt : block) {
      const bool isScalar =
          !stmt->effects.passes && std::ranges::none_of(stmt->results, [&](auto v) { return isBuffer(v); });
      if (const auto* input = stmt->as<ir::Input>()) {
        take(stmt->results[0], inputs_[input->input][input->leaf]);
      } else if (const auto* output = stmt->as<ir::Output>()) {
        give(output->leaves);
      } else if (isScalar) {
        publishFor(*stmt);
        scope_.run(*stmt);
      } else if (const auto* branch = stmt->as<ir::If>()) {
        choose(*branch, stmt->results);
      } else if (const auto* loop = stmt->as<ir::Loop>()) {
        repeat(*loop, stmt->results);
      } else {
        sweep(*stmt);
      }
    }
  }

  void publishFor(const ir::Stmt& reader) {
    for (const ir::Value value : ir::join(reader.inputs, reader.operands)) {
      if (isBuffer(value)) holdings_.publish(value);
    }
  }

  void take(ir::Value value, const Given& given) {
    if (!isBuffer(value))
      return scope_.bind(value, given.leaf.isLength ? k_.i64(given.leaf.length.value()) : given.values[0]);
    holdings_.setCapacity(value, given.leaf.length.value());
    holdings_.hold(value, given.values);
  }

  void give(const ir::Values& values) {
    for (const auto [value, leaf] : llvm::zip_equal(values, heldLeavesOf(module_.outputs[0].type))) {
      const int64_t count = countOf(leaf, holdings_.threads());
      if (!isBuffer(value)) {
        result_.insert(result_.end(), count, scope_[value]);
      } else if (count * holdings_.threads() == leaf.length) {
        result_ = join(result_, holdings_.runFrom(value, count));
      } else {
        holdings_.publish(value);
        for (int64_t i = 0; i < count; ++i) result_.push_back(scope_.load(value, k_.i64(i)));
      }
    }
  }

  /// Scalars and runs, end to end, with each run as long as that of its counterpart in `like`.
  Values gather(const ir::Values& values, const ir::Values& like) {
    Values all;
    for (const auto [value, model] : llvm::zip_equal(values, like)) {
      if (isBuffer(model) && holdings_.capacityOf(value) > holdings_.capacityOf(model))
        throw NotExportable("one of its loops makes an array longer");
      all = join(all, isBuffer(model) ? holdings_.runFrom(value, runOf(model)) : Values{scope_[value]});
    }
    return all;
  }

  void scatter(const ir::Values& names, const Values& all) {
    auto next = all.begin();
    for (const ir::Value name : names) {
      const auto first = std::exchange(next, next + (isBuffer(name) ? runOf(name) : 1));
      isBuffer(name) ? holdings_.hold(name, {first, next}) : scope_.bind(name, *first);
    }
  }

  int64_t runOf(ir::Value buffer) const { return holdings_.runOf(holdings_.capacityOf(buffer)); }

  void choose(const ir::If& branch, const ir::Values& results) {
    const auto arm = [&](const ir::Region& region) {
      return [&] {
        Values given;
        holdings_.conditionally([&] {
          run(region.body);
          given = gather(region.results, results);
        });
        return given;
      };
    };
    scatter(results, k_.choose(scope_[branch.condition], arm(branch.then), arm(branch.otherwise)));
  }

  void repeat(const ir::Loop& loop, const ir::Values& results) {
    const ir::Region& body = loop.body;
    for (const auto [param, initial] : llvm::zip_equal(body.params, loop.initial)) {
      if (isBuffer(param)) holdings_.setCapacity(param, holdings_.capacityOf(initial));
    }
    const Vars state(gather(loop.initial, body.params));
    k_.repeat([&] {
      const uint32_t sharedBefore = k_.sharedBytes();
      holdings_.conditionally([&] {
        scatter(body.params, state.get());
        run(body.body);
        state.set(gather({body.results.begin() + 1, body.results.end()}, body.params));
      });
      if (k_.sharedBytes() > sharedBefore) holdings_.meet();
      return scope_[body.results[0]];
    });
    scatter(results, state.get());
  }

  void sweep(const ir::Stmt& stmt) {
    const auto* pass = stmt.as<ir::Pass>();
    const auto* order = stmt.as<ir::Sort>();
    if (!pass && (!order || order->rows || order->rest)) throw NotExportable("it has a stage that needs the whole GPU");
    if (pass && pass->team && module_.constantOf(pass->team->bytes) != 0)
      throw NotExportable("it stores rows within rows");
    const auto areas = std::make_shared<const plan::Areas>(plan::areasOf(module_, stmt));
    if (std::ranges::any_of(areas->list, &plan::Area::isInDeviceMemory))
      throw NotExportable("one of its items needs an array that may be too long for a thread");
    scope_.run(plan::Code{.memory = plan::OwnMemory{areas}});
    pass ? runHeldPass(k_, scope_, holdings_, stmt) : sort(*order, stmt.results);
  }

  void sort(const ir::Sort& node, const ir::Values& results) {
    for (const ir::Value value : ir::capturedBy(node.order)) {
      if (isBuffer(value)) holdings_.publish(value);
    }
    const int64_t run = runOf(results[0]);
    std::vector<Values> items(run);
    for (const ir::Value column : node.columns) {
      for (const auto [item, field] : llvm::zip_equal(items, holdings_.runFrom(column, run))) item.push_back(field);
    }
    const Order order(scope_.inner(), node);
    const Value length = scope_[node.length];
    items = holdings_.threads() == 1
                ? sortInRegisters(order, std::move(items), length)
                : MergeTile(k_, order, {holdings_.threads(), run}, max(length, 1)).sortHeld(std::move(items));
    for (const auto [field, result] : llvm::enumerate(results)) {
      Values own;
      for (const Values& item : items) own.push_back(item[field]);
      holdings_.hold(result, std::move(own));
    }
  }

  GpuEmitter& k_;
  const ir::Module& module_;
  Evaluator scope_;
  Holdings holdings_;
  std::vector<std::vector<Given>> inputs_;  ///< By input and leaf.
  Values result_;
};

uint32_t wordsOf(const std::vector<Scalar>& scalars) {
  return scalars.size() +
         std::ranges::count(scalars, sizeof(Word), [](Scalar type) -> size_t { return bytesOf(type); });
}

}  // namespace

std::vector<Scalar> heldScalarsOf(const rt::Type& type, int64_t threads) {
  std::vector<Scalar> scalars;
  for (const HeldLeaf& leaf : heldLeavesOf(type)) scalars.insert(scalars.end(), countOf(leaf, threads), leaf.scalar);
  return scalars;
}

Values runExported(GpuEmitter& k, const ir::Export& function, const Values& arguments) {
  return Steps(k, function, arguments).run();
}

uint32_t emitExported(backend::Unit& unit, const ir::Export& function, const std::string& name, bool contract) {
  std::vector<Scalar> parameters;
  for (const ir::Module::Port& port : function.module.inputs)
    llvm::append_range(parameters, heldScalarsOf(port.type, function.threads));
  const uint32_t results = wordsOf(heldScalarsOf(function.module.outputs[0].type, function.threads));
  const std::unique_ptr<GpuEmitter> k = makeNvptxEmitter(unit, {.name = name,
                                                                .arguments = wordsOf(parameters),
                                                                .threads = function.threads,
                                                                .contract = contract,
                                                                .resultWords = results});
  Values like, words;
  for (const Scalar type : parameters) like.push_back(k->constant(type, 0));
  for (uint32_t i = 0; i < wordsOf(parameters); ++i) words.push_back(k->parameter(i));
  k->giveBack(toHalfWords(runExported(*k, function, fromHalfWords(like, words))));
  return k->sharedBytes();
}

}  // namespace pipec::codegen
