"""The columns and tables of libraries that are only read. Their results are NumPy's."""

import functools
import importlib.util
from typing import Any

import numpy as np

from ._importer import of_numpy
from ._libraries import Library
from ._texts import Coded, checked_codes
from ._view import Misfit


class Pandas(Library):
    """A series, an index or an extension array. Asked for its items, one with gaps would turn integers into floats."""

    def unwrap(self, array: Any) -> Any:
        dtype = array.dtype
        if isinstance(dtype, np.dtype):
            return np.asarray(array)
        items, plain = getattr(array, "array", array), getattr(dtype, "numpy_dtype", None)
        is_categorical = dtype.name == "category"
        if (dtype.categories.dtype if is_categorical else dtype).kind == "f":
            return np.asarray(items) if plain is None else items.to_numpy(plain, na_value=np.nan)
        # A Python object for each string would cost more than most runs.
        if getattr(dtype, "storage", None) == "pyarrow":
            return items.__arrow_array__()
        if getattr(dtype, "tz", None) is not None:
            return np.asarray(items.tz_convert(None))
        if (is_missing := np.asarray(items.isna())).any():
            if is_categorical and dtype.categories.dtype.kind in "biu":
                # The code of a missing item is -1, and there may be no categories.
                numbers = np.asarray(dtype.categories)
                return of_numpy(np.append(numbers, numbers.dtype.type(0))[items.codes], is_missing)
            if plain is None:
                return np.asarray(items.astype(object))
            return of_numpy(items.to_numpy(plain, na_value=plain.type(0)), is_missing)
        if is_categorical:
            decoded = functools.partial(dtype.categories.take, items.codes)
            is_text = dtype.categories.inferred_type == "string"
            return (
                Coded(checked_codes(items.codes, len(dtype.categories)), dtype.categories, decoded)
                if is_text
                else decoded()
            )
        return np.asarray(items, plain)


class ArrowExporter(Library):
    """Whatever has Arrow's PyCapsule interface, as Polars and DuckDB do."""

    def unwrap(self, array: Any) -> Any:
        if importlib.util.find_spec("pyarrow") is None:
            raise Misfit(f"reading a {type(array).__name__} takes pyarrow: pip install pyarrow")
        from ._arrow import imported

        return imported(array)


class Dask(Library):
    """Computing each input by itself would drop masks, and could give each column its rows in another order."""

    def unwrap(self, array: Any) -> Any:
        raise Misfit("it is a Dask collection; use `pipec.dask.run`, or compute it first")


PANDAS, ARROW_EXPORTER, DASK = Pandas(), ArrowExporter(), Dask()
