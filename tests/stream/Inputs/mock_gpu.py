"""The GPU's way in. The mock runs no kernels, so these scripts only copy."""

import os
import subprocess
import unittest
from pathlib import Path
from unittest import mock

import numpy as np
from streaming import StreamTest, copy, stats

GPU = ("--device", "gpu")
FREE = "MOCK_CUDA_FREE_BYTES"


def setUpModule() -> None:
    np.save("x.npy", np.arange(5_000_011, dtype=np.int32))


class MockGpu(StreamTest):
    def test_a_column_arrives_in_pieces(self) -> None:
        self.agree(copy("[i32]"), "x=x.npy", "-o", "y=out.npy", *GPU, limit="14M")

    def test_fields_and_tables(self) -> None:
        np.save("pairs.npy", np.arange(3_000_002, dtype=np.int32).reshape(-1, 2))
        self.agree(copy("[(i32, i32)]"), "x=pairs.npy", "-o", "y=out.npy", *GPU, limit="11M")
        Path("x.csv").write_text("a,b\n" + "".join(f"{i},{i / 8}\n" for i in range(2000)))
        self.agree(copy("[{a: i16, b: f64}]"), "x=x.csv", "--json", *GPU)

    def test_little_free_memory_is_a_limit(self) -> None:
        with mock.patch.dict(os.environ, {FREE: str(15 << 20)}):
            written = self.results(copy("[i32]"), "x=x.npy", "-o", "y=out.npy", *GPU)["out.npy"]
            self.assertTrue(written == Path("x.npy").read_bytes())
            self.assertGreater(stats()["chunks"], 4)
            script = "input x: [i32]; output y = reverse(x)"
            self.fails(
                3, r"(?s)`reverse`.*need 38.1 MiB .* the gpu has 15.0 MiB free", script, "x=x.npy", *GPU, limit=""
            )

    def test_a_compiled_file_is_not_split(self) -> None:
        Path("copy.pipe").write_text(copy("[i32]"))
        subprocess.run(["pipec", "compile", "copy.pipe", "-o", "copy.ptx"], check=True)
        command = ["pipec", "run", "copy.ptx", "x=x.npy", "--memory-limit", "1M"]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        self.assertEqual(result.returncode, 3)
        self.assertRegex(result.stderr, "need 19.1 MiB .* a compiled file cannot be split")


if __name__ == "__main__":
    unittest.main()
