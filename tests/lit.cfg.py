"""The test suite: every .pipe and .test file under tests/, outside folders named Inputs.

RUN lines may call `pipec`, `FileCheck`, `not`, `split-file`, `count`, `ptxas` and `%python`; `%root` is the repository,
and `%build` its build folder. REQUIRES lines may name `gpu`, `ptxas`, `nvcc`, `libdevice`, `nvrtc`, `numpy`,
`python-module` and `pyarrow`, which `%own_python` then has.
A test that means nothing in a build with a sanitizer says `UNSUPPORTED: sanitizer`, and `%preload` comes before any
command that was built without one, but loads our libraries.
"""

import importlib.util
import os
import resource
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import lit.formats

TESTS = Path(__file__).parent
BIN = Path(config.build_dir) / "bin"
OWN_PYTHON = shutil.which("python", path=Path(config.build_dir) / "venv" / "bin") or sys.executable
# With `--param thorough`, each case also runs unfused on the simulator, and all their PTX goes through ptxas.
THOROUGH = "thorough" in lit_config.params


def has_gpu() -> bool:
    """Asks the driver rather than pipec, so that a broken GPU path fails its tests and does not skip them."""
    # In a process of its own, because lit forks its workers and a started driver does not survive a fork.
    probe = "import ctypes, sys; sys.exit(ctypes.CDLL('libcuda.so.1').cuInit(0))"
    return subprocess.run([sys.executable, "-c", probe], capture_output=True, check=False).returncode == 0


def has_nvidias(library: str) -> bool:
    """Only the compiler's own refusal counts as its absence; any other failure is left for the tests to show."""
    probe = subprocess.run(
        [BIN / "pipec", "compile", TESTS / "Inputs" / f"needs_{library}.pipe", "--emit", "ptx"],
        capture_output=True,
        text=True,
        check=False,
    )
    return probe.returncode == 0 or f"PIPEC_{library.upper()}" not in probe.stderr


def case_commands(features: set[str], assembles: bool) -> list[str]:
    """What is done to a script that carries its answers in its header."""
    runner = f"%python {shlex.quote(str(TESTS / 'cases' / 'run.py'))} pipec %s"
    devices = ["cpu", "sim", "gpu"] if "gpu" in features else ["cpu", "sim"]
    commands = [f"{runner} --device {device}" for device in devices]
    commands += [f"{runner} --device {device} --flag=--no-fuse" for device in devices if THOROUGH or device != "sim"]
    if "libdevice" in features:
        commands.append(f"{runner} {'--assemble' if assembles and 'ptxas' in features else '--compile'}")
    return commands


def preload() -> str:
    """ASan must be loaded first. It would blame us for what the host program, such as Python, never frees."""
    if not config.sanitizer_library:
        return "env"
    options = f"{config.sanitizer_options}:detect_leaks=0:{os.environ.get('ASAN_OPTIONS', '')}"
    return shlex.join(["env", f"LD_PRELOAD={config.sanitizer_library}:libstdc++.so.6", f"ASAN_OPTIONS={options}"])


config.name = "pipe"
config.suffixes = [".pipe", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = str(TESTS)
config.test_exec_root = str(Path(config.build_dir) / "tests")
config.test_format = lit.formats.ShTest()

config.environment["PATH"] = os.pathsep.join([str(BIN), config.llvm_tools_dir, os.environ["PATH"]])
config.environment.update({name: value for name, value in os.environ.items() if name.startswith(("CUDA_", "PIPEC_"))})
# Every test compiles anew. Those of the cache turn it on, in a folder of their own.
config.environment["PIPEC_CACHE_SIZE"] = "0"
config.substitutions += [("%python", shlex.quote(sys.executable)), ("%root", shlex.quote(str(TESTS.parent)))]
config.substitutions.append(("%build", shlex.quote(config.build_dir)))
config.substitutions.append(("%own_python", shlex.quote(OWN_PYTHON)))
config.substitutions.append(("%preload", preload()))

if config.sanitizer:
    # Its frames are larger, and some tests call the parser without the compiler's own large stack.
    resource.setrlimit(resource.RLIMIT_STACK, (64 << 20, resource.getrlimit(resource.RLIMIT_STACK)[1]))

present = {
    "gpu": has_gpu(),
    "libdevice": has_nvidias("libdevice"),
    "nvrtc": has_nvidias("nvrtc"),
    "nvcc": shutil.which("nvcc") is not None,
    "numpy": importlib.util.find_spec("numpy") is not None,
    "pyarrow": (Path(config.build_dir) / "lib" / "pipec" / "libpipec_arrow.so").exists(),
    "python-module": (Path(config.build_dir) / "python" / "pipec" / "_native.abi3.so").exists(),
    "ptxas": shutil.which("ptxas") is not None,
    "sanitizer": bool(config.sanitizer),
}
config.available_features.update(name for name, found in present.items() if found)
if config.sanitizer == "thread":
    config.available_features.discard("python-module")

# A folder of such scripts needs no RUN lines, only `config.test_format = config.case_format` in its lit.local.cfg.
config.case_format, config.assembled_case_format = (
    lit.formats.ShTest(preamble_commands=case_commands(config.available_features, assembles))
    for assembles in (THOROUGH, True)
)
