// A fold cannot be divided, so a thread runs its whole row. A packed buffer gets room for every item of the row.
#include "compiler/passes/lift/Lifted.h"
#include "compiler/passes/lift/RowSlots.h"

namespace pipec::passes::lift {

using namespace ir;

Replacement foldEachRow(const FlatRows& flat, const Stmt& pass) {
  const RowCode& code = flat.code();
  Builder& b = code.builder();
  Module& m = b.module();
  const Region& body = *pass.regions[0];
  const std::map<const Stmt*, RowSlots> slots = slotsOf(code, pass);
  std::map<const Stmt*, Value> blanks;
  for (const Stmt* stmt : body.body) {
    const auto* store = stmt->as<Store>();
    if (store && !store->into) blanks[stmt] = filled(b, flat.lengths().total, m.zero(m.typeOf(store->item)));
  }

  const auto redirect = [&](ViewReader& row, const Stmt& stmt) {
    Node node = row.copy(stmt);
    if (slots.contains(&stmt)) {
      slots.at(&stmt).redirect(row, node);
    } else {
      auto& store = std::get<Store>(node);
      store.index = b.compute(Op::Add, {flat.startOf(row), store.index});
      store.into = blanks.at(&stmt);
      store.slots = flat.lengths().total;
    }
    return b.emit(std::move(node));
  };
  const Values buffers = code.pass([&](ViewReader& row) {
    Values results = b.pass(row.mapped(flat.lengths().length), [&](Value index) {
      row.bind(body.params, {index});
      for (const Stmt* stmt : body.body) {
        stmt->is<Store>() ? row.bind(stmt->results, redirect(row, *stmt)) : row.run({stmt});
      }
      return row.mapped(body.results);
    });
    for (Value& result : results) {
      if (m.typeOf(result).isScalar()) result = b.store(row.mapped(code.row()), {result})[0];
    }
    return results;
  });

  return [=, &b, &body](ViewReader& row) {
    flat.adoptLength(row);
    Values results;
    for (size_t i = 0; i < buffers.size(); ++i) {
      const Stmt* origin = b.module().definitionOf(body.results[i]);
      if (origin->is<Combine>()) {
        results.push_back(b.at(buffers[i], row.mapped(flat.code().row())));
      } else {
        results.push_back(slots.contains(origin) ? slots.at(origin).partOf(row, buffers[i])
                                                 : flat.partOf(row, buffers[i]));
      }
    }
    return results;
  };
}

}  // namespace pipec::passes::lift
