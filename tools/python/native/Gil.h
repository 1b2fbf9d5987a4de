// Taking the GIL in a thread that may outlive Python.
#pragma once

#include <Python.h>

#ifdef __cplusplus
extern "C" {
#endif

/// `PyEval_RestoreThread` and `PyGILState_Ensure`, except that they never return once Python is exiting.
void pipecRestoreThread(PyThreadState* state);
PyGILState_STATE pipecEnsureGil(void);

#ifdef __cplusplus
}
#endif
