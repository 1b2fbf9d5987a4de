/* Measures the host's time for a warm call of bounding_box.pipe, from setting its inputs until its work is queued. */
#define _POSIX_C_SOURCE 199309L

#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "bounding_box.h"

enum { kFloats = 1 << 16, kCalls = 10000 };

static void require(int succeeded, const char* complaint) {
  if (succeeded) return;
  fprintf(stderr, "%s\n", complaint ? complaint : pipec_last_error());
  exit(1);
}

static double microseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static int compare(const void* a, const void* b) {
  return (*(const double*)a > *(const double*)b) - (*(const double*)a < *(const double*)b);
}

/* Each call is finished before the next, so that none is held up by a full queue. */
static void measure(const char* what, pipec_call* call, const bounding_box_inputs* in,
                    const bounding_box_outputs* out) {
  static double starts[kCalls], wholes[kCalls];
  for (int i = 0; i < kCalls; ++i) {
    bounding_box_scalars box;
    const double before = microseconds();
    require(bounding_box_start(call, in, out) == PIPEC_OK, NULL);
    starts[i] = microseconds() - before;
    require(bounding_box_finish(call, &box) == PIPEC_OK, NULL);
    wholes[i] = microseconds() - before;
  }
  qsort(starts, kCalls, sizeof(double), compare);
  qsort(wholes, kCalls, sizeof(double), compare);
  printf("%s: median %.1f us to start (%.1f at the 99th percentile), %.1f us until the host has the box\n", what,
         starts[kCalls / 2], starts[kCalls / 100 * 99], wholes[kCalls / 2]);
}

int main(void) {
  cudaStream_t stream;
  void* memory;
  require(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) == cudaSuccess &&
              cudaMalloc(&memory, (kFloats + 6) * sizeof(float)) == cudaSuccess &&
              cudaMemsetAsync(memory, 0, kFloats * sizeof(float), stream) == cudaSuccess,
          "cannot use the GPU");
  float* box = (float*)memory + kFloats;
  const bounding_box_inputs in = {.verts = {.data = memory, .count = kFloats}};
  const bounding_box_outputs out = {box, box + 1, box + 2, box + 3, box + 4, box + 5};

  pipec_program* program;
  pipec_call* call;
  require(bounding_box_load(PIPEC_CURRENT_GPU, &program) == PIPEC_OK, NULL);
  require(pipec_call_create(program, stream, &call) == PIPEC_OK, NULL);
  measure("outputs left with the call", call, &in, NULL);
  measure("outputs to device memory", call, &in, &out);
  pipec_call_destroy(call);
  pipec_program_destroy(program);
  return 0;
}
