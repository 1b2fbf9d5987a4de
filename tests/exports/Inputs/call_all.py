"""Prints a CUDA file with a kernel that calls each function of a device header, and uses its result."""

import re
import sys
from pathlib import Path

header = Path(sys.argv[1])
print(f'#include "{header.name}"\nusing namespace pipec::{header.stem};')
for result, name, parameters in re.findall(r"__forceinline__ (.+?) (\w+)\((.*)\) \{", header.read_text()):
    arguments = [
        "shared" if "pipe_shared" in parameter else f"Any{{words + {64 * number} * threadIdx.x}}"
        for number, parameter in enumerate(parameters.split(", "), 1)
    ]
    print(f"""
#ifndef ANY
#define ANY
struct Any {{ long long* at; template <class T> __device__ operator T&() const {{ return *(T*)at; }} }};
#endif
__global__ void call_{name}(long long* words) {{
  extern __shared__ char shared[];
  {"" if result == "void" else f"*({result}*)words = "}pipec::{header.stem}::{name}({", ".join(arguments)});
}}""")
