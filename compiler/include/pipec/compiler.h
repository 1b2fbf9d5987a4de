/* Compiles Pipe scripts inside the calling process. C99 and C++; docs/jit.md is the guide.
 *
 * The library, libpipec, has all of runtime.h too, which runs what it compiles and explains its failures. Any number of
 * threads may compile at once, however small their stacks.
 *
 * `source` is a script's `bytes` bytes of UTF-8. Messages call it `path`, and its imports are found relative to that; a
 * null `path` is "<source>". If `source` is null, the script is read from `path`.
 *
 * `options` are spelt as on the command line, such as "--device cpu --no-fuse". Null is none.
 */
#ifndef PIPEC_COMPILER_H
#define PIPEC_COMPILER_H

#include <pipec/runtime.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Compiles a script and loads it on a device, which `pipec_describe` names.
 * Options: --device, --gpu, --seed, --no-fuse, --fast-math, --debug, --tune, --no-cache. */
PIPEC_API pipec_status pipec_compile(const char* source, size_t bytes, const char* path, const char* options,
                                     pipec_program** program);

/* Gives what `pipec compile` prints, by default a compiled file, with a zero byte at its end. It needs no GPU.
 * `--emit explain` gives what `pipec explain` prints.
 * Options: --arch, --emit, --no-fuse, --fast-math, --debug, --tune, --no-cache. */
PIPEC_API pipec_status pipec_emit(const char* source, size_t bytes, const char* path, const char* options, char** text);

/* Accepts null. */
PIPEC_API void pipec_text_destroy(char* text);

/* Has the call's runs take their large inputs in chunks if they would need more than `bytes` of the device's memory, or
 * more than it has free. 0 undoes this. Such a run is over when `pipec_start` returns, and its outputs are got in the
 * usual ways. One that needs more and cannot be split is PIPEC_ERROR_MEMORY. docs/large-data.md has the rules. */
PIPEC_API pipec_status pipec_set_memory_limit(pipec_call* call, size_t bytes);

#ifdef __cplusplus
}
#endif

#endif
