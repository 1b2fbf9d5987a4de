// Open-addressed tables of 64-bit keys, with float atomics. A table has `mask + 1` slots that start as `kFree`, and is
// at most half full. Text is trusted to differ wherever its hash does.
using Key = unsigned long long;
using Index = long long;

constexpr Key kFree = ~0ull;
constexpr int kBlock = 256, kBatch = 4, kOwnBits = 12, kOwnSlots = 1 << kOwnBits;

__device__ Index own_item() { return Index{blockIdx.x} * kBlock + threadIdx.x; }

__device__ Index start_of(Key key, Index mask) {
  key = (key ^ key >> 32) * 0xd6e8feb86659fd93ull;
  return (key ^ key >> 32) & mask;
}

__device__ Index claim_from(Index slot, Key* table, Index mask, Key key) {
  for (;; slot = (slot + 1) & mask) {
    Key seen = table[slot];
    if (seen == kFree) seen = atomicCAS(table + slot, kFree, key);
    if (seen == kFree || seen == key) return slot;
  }
}

__device__ Index claim(Key* table, Index mask, Key key) { return claim_from(start_of(key, mask), table, mask, key); }

__device__ Key with_byte(Key hash, unsigned char byte) { return (hash ^ byte) * 0x100000001b3ull; }

// Each block sums in shared memory first. `count` must be a multiple of a block's batch.
template <class KeyAt>
__device__ void sum_by_blocks(Index count, KeyAt key_at, const float* xs, Index mask, Key* table, float* sums) {
  __shared__ Key own_table[kOwnSlots];
  __shared__ float own_sums[kOwnSlots];
  for (int slot = threadIdx.x; slot < kOwnSlots; slot += kBlock) own_table[slot] = kFree, own_sums[slot] = 0;
  __syncthreads();
  for (Index first = Index{blockIdx.x} * kBlock * kBatch + threadIdx.x; first < count;
       first += Index{gridDim.x} * kBlock * kBatch) {
    Key keys[kBatch];
    float items[kBatch];
    for (int i = 0; i < kBatch; ++i) keys[i] = key_at(first + i * kBlock), items[i] = xs[first + i * kBlock];
    for (int i = 0; i < kBatch; ++i) {
      const int slot =
          claim_from(keys[i] * 0x9e3779b97f4a7c15ull >> (64 - kOwnBits), own_table, kOwnSlots - 1, keys[i]);
      __syncwarp();
      atomicAdd(own_sums + slot, items[i]);
    }
  }
  __syncthreads();
  for (int slot = threadIdx.x; slot < kOwnSlots; slot += kBlock) {
    if (own_table[slot] != kFree) atomicAdd(sums + claim(table, mask, own_table[slot]), own_sums[slot]);
  }
}

extern "C" {

__global__ void insert(Index count, const Key* keys, Index mask, Key* table) {
  if (const Index i = own_item(); i < count) claim(table, mask, keys[i]);
}

__global__ void sum_many(Index count, const Key* keys, const float* xs, Index mask, Key* table, float* sums) {
  if (const Index i = own_item(); i < count) atomicAdd(sums + claim(table, mask, keys[i]), xs[i]);
}

__global__ void sum_few(Index count, const Key* keys, const float* xs, Index mask, Key* table, float* sums) {
  sum_by_blocks(count, [=](Index i) { return keys[i]; }, xs, mask, table, sums);
}

__global__ void sum_by_text(Index count, const unsigned char* bytes, const Index* offsets, const float* xs, Index mask,
                            Key* table, float* sums) {
  const auto hash_at = [=](Index i) {
    Key hash = 0;
    for (Index at = offsets[i]; at < offsets[i + 1]; ++at) hash = with_byte(hash, bytes[at]);
    return hash;
  };
  sum_by_blocks(count, hash_at, xs, mask, table, sums);
}

__global__ void count_words(Index count, const unsigned char* text, Index mask, Key* table, float* counts) {
  Index at = own_item();
  if (at >= count || text[at] < 'a' || (at > 0 && text[at - 1] >= 'a')) return;
  Key hash = 0;
  while (at < count && text[at] >= 'a') hash = with_byte(hash, text[at++]);
  atomicAdd(counts + claim(table, mask, hash), 1.f);
}

__global__ void look_up(Index count, const Key* keys, Index mask, const Key* table, const float* values, float* found) {
  const Index i = own_item();
  if (i >= count) return;
  const Key key = keys[i];
  Index slot = start_of(key, mask);
  while (table[slot] != key && table[slot] != kFree) slot = (slot + 1) & mask;
  found[i] = values[slot];
}
}
