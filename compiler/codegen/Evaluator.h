// Generates one thread's code for IR statements.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <unordered_map>

#include "compiler/codegen/Divisor.h"
#include "compiler/codegen/Emitter.h"
#include "compiler/plan/Kernel.h"

namespace pipec::codegen {

/// A buffer as a kernel sees it.
struct Column {
  Pointer items;
  Value capacity;
  std::optional<Value> stride;  ///< In bytes. Absent if the column is known to be dense and 16-byte aligned.
  bool isWritten = false;       ///< Whether the kernel that reads it has made it.

  /// Nothing checks the index.
  Pointer placeOf(Value index) const { return after(items, index, false); }
  Value isDense() const { return stride ? *stride == bytesOf(items.item) : items.k->boolean(true); }
  /// The address so many items after another. `isDense` says that the column is known to be so.
  Pointer after(Pointer start, Value count, bool isDense) const;
  /// Some item, for an index outside the column.
  Value load(Value index, Access access) const;
  /// Does nothing for an index outside the column.
  void storeIf(Value guard, Value index, Value item) const;
};

/// An `i64` from the launch.
inline Value argumentOf(Emitter& k, plan::Argument argument) { return k.parameter(argument.index + 1); }
inline Pointer slotOf(Emitter& k, rt::Slot slot) { return k.globalArray(Scalar::U64, k.parameter(0)) + slot.id; }

class ThreadMemory;

/// A scope of IR values. Copies are cheap until they bind values of their own.
class Evaluator {
 public:
  /// Buffers are read with `access`.
  Evaluator(Emitter& k, const ir::Module& module, Access access);

  /// A scope inside this one, which must outlive it.
  Evaluator inner() const;

  Emitter& emitter() const { return *kernel_->k; }
  const ir::Module& module() const { return *kernel_->module; }

  Value operator[](ir::Value value) const;
  Values operator[](const ir::Values& values) const;
  /// Of a buffer that is not the thread's own, and so stays where it is.
  const Column& column(ir::Value buffer) const { return kernel_->columns.at(buffer); }
  /// Whether the thread has made the buffer, in memory of its own.
  bool isOwn(ir::Value buffer) const;
  /// Of any buffer, at this point of the code.
  Column anyColumn(ir::Value buffer) const;
  Value load(ir::Value buffer, Value index, bool once = false) const;
  /// One access to so many of its items, which nothing checks.
  Values loadAt(ir::Value buffer, Pointer from, int64_t count, bool once = false) const;
  /// Whether this very scope has bound the value.
  bool knows(ir::Value value) const { return values_.contains(value); }
  /// Lets `alias` name the column too.
  void share(ir::Value alias, ir::Value buffer) const { kernel_->columns[alias] = column(buffer); }
  void define(ir::Value buffer, const Column& column) const { kernel_->columns[buffer] = column; }
  void bind(ir::Value name, Value value) { values_[name] = value; }
  void bind(const ir::Values& names, const Values& values);

  /// Makes all the kernel's later divisions by this 64-bit integer cheap. Every thread must run it before those.
  void prepareDivisor(ir::Value divisor) const;
  /// Rounds down. `areNatural` says that neither operand is negative.
  Value quotient(Value dividend, ir::Value divisor, bool areNatural) const;

  /// From now on a failed check only sets this flag, which keeps branches out of the code. The caller must then run
  /// the statements again in earnest. They may hold no loops, which stop only for a reported failure.
  void deferChecks(const Var& failed) { failed_ = failed; }

  void run(const plan::Code& code);
  /// Any statement but a `Combine`, for this thread alone. One whose result is already bound is skipped.
  void run(const ir::Stmt& stmt);
  /// The same, with no effect and unspecified results where `active` is false.
  void runWhere(Value active, const ir::Stmt& stmt);
  Values apply(const ir::Region& region, const Values& arguments) const;

  /// Fails the run at a site without values, unless the condition holds.
  void require(Value condition, uint32_t site) const { failWhere(!condition, site, {}); }
  bool mayFail() const;
  /// Whether some thread has failed a check or run out of memory, after which nothing needs to finish.
  Value runHasFailed() const;

 private:
  struct Shared {
    Emitter* k;
    const ir::Module* module;
    Access access;
    std::map<ir::Value, Column> columns;
    std::shared_ptr<const ThreadMemory> memory = {};
    std::map<ir::Value, Divisor> divisors = {};
  };

  Evaluator() = default;

  Values evaluate(const ir::Stmt& stmt) const;
  Value evaluate(const ir::Compute& node) const;
  Values evaluate(const ir::Loop& node) const;
  Values evaluate(const ir::Pass& node) const;
  void accumulate(const ir::Stmt& stmt) const;
  bool hasHeap() const;
  void check(const ir::Check& node, Value active) const;
  void failWhere(Value fails, uint32_t site, const ir::Values& values) const;

  std::shared_ptr<Shared> kernel_;
  const Evaluator* outer_ = nullptr;
  std::unordered_map<ir::Value, Value> values_;
  std::optional<Var> failed_;
};

}  // namespace pipec::codegen
