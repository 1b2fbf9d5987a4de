"""Results as the dataframes and series of pandas and Polars, which take them from Arrow."""

import importlib
from typing import Any

from ._arrow import Arrow


class PandasFrames(Arrow):
    def array(self, items: Any) -> Any:
        return items.to_pandas(date_as_object=False)


class PolarsFrames(Arrow):
    def __init__(self) -> None:
        self._polars = importlib.import_module("polars")

    def array(self, items: Any) -> Any:
        return self._polars.from_arrow(items)
