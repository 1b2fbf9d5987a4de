"""The Python examples of the manual's pages."""

import re
from pathlib import Path

import pytest


@pytest.mark.parametrize(("page", "needs"), [("python", "pyarrow"), ("large-data", "numpy"), ("dask", "dask.array")])
def test_examples(page, needs):
    pytest.importorskip(needs)
    text = (Path(__file__).parents[2] / "docs" / f"{page}.md").read_text()
    examples = re.findall(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    assert examples
    exec("\n".join(examples), {})
