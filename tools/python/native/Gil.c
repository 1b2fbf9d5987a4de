// Before 3.14, an exiting Python ends a daemon thread that asks for the GIL, by unwinding it, which aborts in frames
// that have their own C++ library. Only a clean-up handler compiled as C runs before any such frame is reached.
#include "tools/python/native/Gil.h"

#include <pthread.h>
#include <unistd.h>

static void waitForExit(void* unused) {
  (void)unused;
  for (;;) pause();
}

void pipecRestoreThread(PyThreadState* state) {
  pthread_cleanup_push(waitForExit, NULL);
  PyEval_RestoreThread(state);
  pthread_cleanup_pop(0);
}

PyGILState_STATE pipecEnsureGil(void) {
  PyGILState_STATE state;
  pthread_cleanup_push(waitForExit, NULL);
  state = PyGILState_Ensure();
  pthread_cleanup_pop(0);
  return state;
}
