// Makes vertices with a kernel, finds their box with bounding_box.pipe, and scales them into the unit cube with another
// kernel. All three go to one stream with no wait between them: first directly, then as a graph.
#include <cuda_runtime.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "bounding_box.h"

constexpr int kVertices = 1 << 20;
constexpr int kThreads = 256;

struct Box {
  float3 lo, hi;
};

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "%s\n", cudaGetErrorString(status));
  std::exit(1);
}

void check(pipec_status status) {
  if (status == PIPEC_OK) return;
  std::fprintf(stderr, "%s\n", pipec_last_error());
  std::exit(1);
}

/// Points on a grid that reaches from -size to size, 2 size and 3 size.
__global__ void makeVertices(float4* vertices, const float* size) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  vertices[i] = {*size * (i % 3 - 1), *size * (i % 4 - 1), *size * (i % 5 - 1), 0};
}

__global__ void fitToBox(float4* vertices, const Box* box) {
  float4& v = vertices[blockIdx.x * blockDim.x + threadIdx.x];
  const float3 lo = box->lo, hi = box->hi;
  v = {(v.x - lo.x) / (hi.x - lo.x), (v.y - lo.y) / (hi.y - lo.y), (v.z - lo.z) / (hi.z - lo.z), 0};
}

struct Scene {
  cudaStream_t stream;
  pipec_call* call;
  float* size;
  float4* vertices;
  Box* box;

  void enqueue() const {
    makeVertices<<<kVertices / kThreads, kThreads, 0, stream>>>(vertices, size);

    bounding_box_inputs in{};
    in.verts.data = &vertices->x;
    in.verts.count = 4 * kVertices;
    const bounding_box_outputs out{&box->lo.x, &box->lo.y, &box->lo.z, &box->hi.x, &box->hi.y, &box->hi.z};
    check(bounding_box_start(call, &in, &out));

    fitToBox<<<kVertices / kThreads, kThreads, 0, stream>>>(vertices, box);
  }

  void resize(float to) const { check(cudaMemcpyAsync(size, &to, sizeof to, cudaMemcpyHostToDevice, stream)); }

  /// Waits, learns of any check that failed in the script, and prints the box and what the last kernel made of it.
  void report(const char* how) const {
    bounding_box_scalars found;
    check(bounding_box_finish(call, &found));
    std::vector<float> fitted(4 * kVertices);
    check(cudaMemcpy(fitted.data(), vertices, kVertices * sizeof(float4), cudaMemcpyDeviceToHost));
    const auto range = std::minmax_element(fitted.begin(), fitted.end());
    std::printf("%s: box (%g, %g, %g) to (%g, %g, %g), fitted from %g to %g\n", how, found.lo_0, found.lo_1, found.lo_2,
                found.hi_0, found.hi_1, found.hi_2, *range.first, *range.second);
  }
};

int main() {
  Scene scene;
  check(cudaStreamCreateWithFlags(&scene.stream, cudaStreamNonBlocking));
  check(cudaMalloc(&scene.size, sizeof(float)));
  check(cudaMalloc(&scene.vertices, kVertices * sizeof(float4)));
  check(cudaMalloc(&scene.box, sizeof(Box)));

  pipec_program* program;
  check(bounding_box_load(PIPEC_CURRENT_GPU, &program));
  check(pipec_call_create(program, scene.stream, &scene.call));

  scene.resize(1);
  scene.enqueue();
  scene.report("direct");

  cudaGraph_t graph;
  cudaGraphExec_t replay;
  check(cudaStreamBeginCapture(scene.stream, cudaStreamCaptureModeGlobal));
  scene.enqueue();
  check(cudaStreamEndCapture(scene.stream, &graph));
  check(cudaGraphInstantiateWithFlags(&replay, graph, 0));
  for (const float size : {2.0f, 4.0f}) {
    scene.resize(size);
    check(cudaGraphLaunch(replay, scene.stream));
    scene.report("graph");
  }

  check(cudaGraphExecDestroy(replay));
  check(cudaGraphDestroy(graph));
  pipec_call_destroy(scene.call);
  pipec_program_destroy(program);
}
