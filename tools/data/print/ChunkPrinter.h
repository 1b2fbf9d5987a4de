// Printing a value that arrives in chunks, as `print` would print the whole.
#pragma once

#include <cstdio>
#include <map>
#include <memory>

#include "tools/data/print/Printer.h"
#include "tools/data/values/ChunkWriter.h"

namespace pipec::data {

/// The value is an array, or a tuple or record of arrays that each chunk adds to.
class ChunkPrinter final : public ChunkWriter {
 public:
  /// The type must outlive it. Text is spooled until `write`, unless it can go to `early`, which must then be the file
  /// that `write` gets.
  ChunkPrinter(const rt::Type& type, Notation notation, std::FILE* early = nullptr);
  ~ChunkPrinter() override;

  void add(const rt::HostValue& chunk) override;
  /// After this, only writing can fail.
  void end();
  void write(std::FILE* file) const;
  /// Ends, and completes a line of `early`.
  void finish() override;

 private:
  class Array;

  Layout root_;
  Notation notation_;
  std::FILE* early_;
  std::map<const Layout*, std::unique_ptr<Array>> arrays_;
};

}  // namespace pipec::data
