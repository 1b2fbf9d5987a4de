/* A library with its own copy of the C++ library hides from TSan that a local static has been initialised. The linker's
   `--wrap` sends its calls here. */
#include <sanitizer/tsan_interface.h>

int realAcquire(void* guard) __asm__("__real___cxa_guard_acquire");
void realRelease(void* guard) __asm__("__real___cxa_guard_release");
int acquire(void* guard) __asm__("__wrap___cxa_guard_acquire");
void release(void* guard) __asm__("__wrap___cxa_guard_release");

int acquire(void* guard) {
  const int isFirst = realAcquire(guard);
  __tsan_acquire(guard);
  return isFirst;
}

void release(void* guard) {
  __tsan_release(guard);
  realRelease(guard);
}
