// A device function for z_order.pipe.
#include <cstdint>

struct Cell {
  uint16_t x, y;
};

// Moves bit n to place 2n.
__device__ uint32_t spread(uint32_t bits) {
  bits = (bits | bits << 8) & 0x00ff00ff;
  bits = (bits | bits << 4) & 0x0f0f0f0f;
  bits = (bits | bits << 2) & 0x33333333;
  return (bits | bits << 1) & 0x55555555;
}

__device__ uint32_t morton(Cell cell) { return spread(cell.x) | spread(cell.y) << 1; }
