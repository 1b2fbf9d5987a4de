/* Runs compiled Pipe programs on the caller's memory and stream. C99 and C++; docs/c-api.md is the guide.
 *
 * A program is loaded once, and any number of threads may use it at once. A call belongs to one program and one stream,
 * holds inputs and outputs from run to run, and is used by one thread at a time. No function throws or aborts.
 */
#ifndef PIPEC_RUNTIME_H
#define PIPEC_RUNTIME_H

#include <stddef.h>
#include <stdint.h>

#if defined(__GNUC__)
#define PIPEC_API __attribute__((visibility("default")))
#else
#define PIPEC_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef struct pipec_program pipec_program;
typedef struct pipec_call pipec_call;
typedef struct pipec_buffer pipec_buffer;

/* ---- Errors ---- */

typedef int32_t pipec_status;
enum {
  PIPEC_OK = 0,
  PIPEC_ERROR_SCRIPT = 1,    /* The compiler refuses the script. */
  PIPEC_ERROR_CALL = 2,      /* A wrong argument, or an input that is missing or malformed. */
  PIPEC_ERROR_FILE = 3,      /* A file that is unreadable or damaged, or needs a newer runtime, driver or GPU. */
  PIPEC_ERROR_DEVICE = 4,    /* There is no GPU, or a driver call failed. */
  PIPEC_ERROR_MEMORY = 5,    /* Device or host memory ran out. */
  PIPEC_ERROR_RUN = 6,       /* One of the script's checks failed. */
  PIPEC_ERROR_TOO_SMALL = 7, /* An output does not fit its buffer. `pipec_count` says what it needs. */
  PIPEC_ERROR_INTERNAL = 8   /* A fault in Pipe itself. */
};

/* The whole message of this thread's latest failure, valid until its next. Never null. */
PIPEC_API const char* pipec_last_error(void);

/* Such as "0.1.0". */
PIPEC_API const char* pipec_version(void);

/* ---- Programs ---- */

/* As `gpu`: the calling thread's current CUDA context, which must outlive all that is made from it, or else GPU 0. */
enum { PIPEC_CURRENT_GPU = -1 };

/* These load a compiled file into the primary context of GPU number `gpu`, which the CUDA runtime uses too. */
PIPEC_API pipec_status pipec_load_file(const char* path, int32_t gpu, pipec_program** program);
PIPEC_API pipec_status pipec_load_memory(const void* file, size_t bytes, int32_t gpu, pipec_program** program);

/* Its calls and buffers stay valid. Like the other functions that destroy or release, it accepts null. */
PIPEC_API void pipec_program_destroy(pipec_program* program);

/* ---- Describing programs ----
 *
 * A port is an input or an output. Its value is a list of leaves, in the order of a depth-first walk of its type:
 *
 *   k: i32                      k
 *   xs: [f32]                   xs:length  xs
 *   t: [{id: i32, tags: [str]}] t:length  t.id  t.tags:offsets  t.tags:offsets2  t.tags
 *   m: [[[u8; 3]; w]; h]        m:length  m:width  m:width2  m
 *
 * Leaves are numbered from 0 through the whole program, those of the inputs first. The structs below belong to the
 * program, and may gain fields at their ends.
 */

enum {
  PIPEC_BOOL = 0, /* One byte. */
  PIPEC_I8 = 1,
  PIPEC_I16 = 2,
  PIPEC_I32 = 3,
  PIPEC_I64 = 4,
  PIPEC_U8 = 5,
  PIPEC_U16 = 6,
  PIPEC_U32 = 7,
  PIPEC_U64 = 8,
  PIPEC_F16 = 9,
  PIPEC_BF16 = 10,
  PIPEC_F32 = 11,
  PIPEC_F64 = 12
};

enum {
  PIPEC_SCALAR = 0,  /* One value, outside any array. */
  PIPEC_LENGTH = 1,  /* One i64: the length of an array that is inside no other. */
  PIPEC_ITEMS = 2,   /* A column: a value for each item of an array. */
  PIPEC_OFFSETS = 3, /* A column of i64, one more than there are rows. Row i has items [offsets[i], offsets[i + 1]). */
  PIPEC_WIDTH = 4 /* One i64, for rows whose type gives them a length. Row i has items [i * width, (i + 1) * width). */
};

typedef struct pipec_program_info {
  const char* device; /* "gpu", or from the compiler's library also "cpu" or "sim". */
  uint64_t signature; /* A hash of the ports' names and types. */
  int32_t gpu;        /* The GPU's number, or -1. */
  int32_t inputs;
  int32_t outputs;
  int32_t leaves;
  int32_t may_wait; /* Whether `pipec_start` may have to wait for the device, to branch or to size a buffer. */
  int32_t may_fail; /* Whether there are checks whose failure only `pipec_finish` may report. */
} pipec_program_info;

typedef struct pipec_port_info {
  const char* name; /* Empty for a value that the script prints. */
  const char* type; /* As a script spells it. */
  int32_t first_leaf;
  int32_t leaves;
  int32_t has_default;
} pipec_port_info;

typedef struct pipec_leaf_info {
  const char* path;   /* As above. A tuple's fields are numbered from 0. */
  int32_t role;       /* PIPEC_SCALAR and so on. */
  int32_t type;       /* PIPEC_F32 and so on. */
  int32_t item_bytes; /* The size of that type. */
  int32_t parent;     /* The length, offsets or width leaf of the array that it is in, or -1. */
} pipec_leaf_info;

/* Each gives null if there is no such thing. */
PIPEC_API const pipec_program_info* pipec_describe(const pipec_program* program);
PIPEC_API const pipec_port_info* pipec_describe_input(const pipec_program* program, int32_t input);
PIPEC_API const pipec_port_info* pipec_describe_output(const pipec_program* program, int32_t output);
PIPEC_API const pipec_leaf_info* pipec_describe_leaf(const pipec_program* program, int32_t leaf);

/* The number of the leaf with this path, or -1, which the functions that take a leaf refuse. */
PIPEC_API int32_t pipec_find_input(const pipec_program* program, const char* path);
PIPEC_API int32_t pipec_find_output(const pipec_program* program, const char* path);

/* ---- Calls ---- */

/* All the call's work goes to `stream`, a `CUstream` or `cudaStream_t`. Null is the legacy default stream, and other
 * devices ignore it. A call keeps its memory for its next run, so keep one for each stream rather than for each run.
 * A call on the per-thread default stream must stay with one thread. */
PIPEC_API pipec_status pipec_call_create(pipec_program* program, void* stream, pipec_call** call);
/* May wait for the device. It does not use the stream, which may be gone. */
PIPEC_API void pipec_call_destroy(pipec_call* call);

/* Fails unless the call's program has this signature. Generated headers use it. */
PIPEC_API pipec_status pipec_expect_signature(const pipec_call* call, uint64_t signature);

/* Forgets every input and output that was set. */
PIPEC_API pipec_status pipec_reset(pipec_call* call);

/* Copies an input's scalar, of the leaf's type, from the host's memory. A length need not be set: it follows from the
 * array's columns, unless its rows are empty. Nor need a width that the type gives as a number. An input with a default
 * takes it if none of its leaves is set. */
PIPEC_API pipec_status pipec_set_scalar(pipec_call* call, int32_t leaf, const void* value);

enum {
  PIPEC_HOST_MEMORY = 1,    /* The column is in the host's memory. On a GPU each run copies it, and waits for that. */
  PIPEC_OFFSETS_I32 = 2,    /* The offsets are i32, as in Arrow's lists and strings. */
  PIPEC_OFFSETS_TRUSTED = 4 /* They are known to be in order and in range, so i64 offsets need no pass to check them. */
};

/* An input's column: `count` items in device memory, `stride` bytes apart. The stride may be zero or negative. Offsets
 * need not start at 0. The memory must stay as it is until the run's work is done. */
PIPEC_API pipec_status pipec_set_input(pipec_call* call, int32_t leaf, const void* data, int64_t count, int64_t stride,
                                       uint32_t flags);

/* The same for a column whose rows all have lengths in their type, with an extent and a stride for each of its `rank`
 * dimensions, outermost first. It sets the array's length and widths too. Null `strides` are those of a dense array in
 * row-major order. Unless one stride walks all the items in that order, each run first copies them to temporary memory.
 */
PIPEC_API pipec_status pipec_set_array(pipec_call* call, int32_t leaf, const void* data, int32_t rank,
                                       const int64_t* shape, const int64_t* strides, uint32_t flags);

/* Has each run leave an output's leaf in device memory that has room for `capacity` items, `stride` bytes apart; a
 * scalar or length is one item. Any of that room may be written, and it may overlap inputs, but no other output.
 * `flags` must be 0. Null `data` undoes this: a leaf that is not set stays with the call, to be read or taken. */
PIPEC_API pipec_status pipec_set_output(pipec_call* call, int32_t leaf, void* data, int64_t capacity, int64_t stride,
                                        uint32_t flags);

/* Is called, during `pipec_start` and after a wait, for each value that the script prints. It may use `pipec_count` and
 * `pipec_read` on the leaves of that output, and do nothing else with the call. With no printer, nothing is printed. */
typedef void (*pipec_printer)(void* user, pipec_call* call, int32_t output);
PIPEC_API pipec_status pipec_set_printer(pipec_call* call, pipec_printer printer, void* user);

/* ---- Temporary memory ----
 *
 * It comes from the call's own pool, or from whichever of a block and an allocator was set last. Null undoes either.
 */

/* The size of the block that a run needs with the inputs and outputs as they are set, which is never 0. It asks nothing
 * of the device, and so fails if the run would have to wait for it. */
PIPEC_API pipec_status pipec_temp_bytes(pipec_call* call, size_t* bytes);
PIPEC_API pipec_status pipec_set_temp(pipec_call* call, void* block, size_t bytes);

/* Both work in the stream's order, as `cudaMallocAsync` and `cudaFreeAsync` do: a block is given back while the stream
 * may still be using it. The first gives device memory aligned to 16 bytes, or null. */
typedef void* (*pipec_allocate)(void* user, size_t bytes, void* stream);
typedef void (*pipec_deallocate)(void* user, void* block, size_t bytes, void* stream);
PIPEC_API pipec_status pipec_set_allocator(pipec_call* call, pipec_allocate allocate, pipec_deallocate deallocate,
                                           void* user);

/* ---- Running ---- */

/* Puts a run's work on the stream, which may be capturing a graph. Such a graph uses the call's memory, so it must not
 * outlive the call or run at the same time as its other work. Drops the outputs of the run before, unless taken. */
PIPEC_API pipec_status pipec_start(pipec_call* call);

/* Waits for the stream, and reports the first check that has failed since it last did. From such a failure until its
 * report, the outputs of the call's runs mean nothing. Call it again after each launch of a captured graph. */
PIPEC_API pipec_status pipec_finish(pipec_call* call);

/* These three are about an output of the latest run. They finish the run first if they need to. */

/* How many items the leaf has: 1 for a scalar or a length. Needs no wait if it follows from the inputs' lengths. */
PIPEC_API pipec_status pipec_count(pipec_call* call, int32_t leaf, int64_t* count);
/* Copies all the leaf's items, densely, to host memory with room for `capacity` of them. */
PIPEC_API pipec_status pipec_read(pipec_call* call, int32_t leaf, void* to, int64_t capacity);
/* Gives the caller a column that has no buffer set, without a wait. It is dense, 16-byte aligned, shared with nothing,
 * and ready in the stream's order. It outlives the call and the program. A column can be taken once. */
PIPEC_API pipec_status pipec_take(pipec_call* call, int32_t leaf, pipec_buffer** buffer);

/* Device memory, which for the devices "cpu" and "sim" is the host's. Never null, even with no items. */
PIPEC_API void* pipec_buffer_data(const pipec_buffer* buffer);

#define PIPEC_ANY_STREAM ((void*)(intptr_t)(-1))

/* From any thread. `stream` is the one whose work may still use the buffer, or PIPEC_ANY_STREAM, and is only compared:
 * if it is the call's, the call reuses the memory at no cost; otherwise it is freed, which waits for the device. */
PIPEC_API void pipec_buffer_release(pipec_buffer* buffer, void* stream);

typedef struct pipec_run_stats {
  int64_t launches;   /* Of the program's kernels. */
  int64_t host_syncs; /* Waits for them. */
  int64_t temp_bytes; /* The peak, not counting inputs or outputs. */
  int64_t chunks;     /* 0 unless it ran in chunks, under `pipec_set_memory_limit` of compiler.h. */
} pipec_run_stats;

/* Of the latest run, so far. The struct belongs to the call, and may gain fields at its end. */
PIPEC_API const pipec_run_stats* pipec_stats(pipec_call* call);

#ifdef __cplusplus
}
#endif

#endif
