// Reading an array that comes in pieces of its own choosing, whole or in chunks of the run's.
#pragma once

#include "tools/data/values/ValueReader.h"

namespace pipec::data {

/// How much text one thread parses at a time.
constexpr size_t kTextPieceBytes = 1 << 20;

/// `start` begins a pass over the pieces, and the first is read at once. `length` saves a pass where it is known. The
/// type must outlive the reader.
std::unique_ptr<ValueReader> readByPieces(const rt::Type& type, FileBytes file, std::function<Pieces()> start,
                                          std::optional<int64_t> length = std::nullopt);

/// The bytes of its columns.
size_t sizeOf(const Piece& piece);

/// How many pieces to have under way, so that every thread has one.
size_t piecesAtOnce();

}  // namespace pipec::data
