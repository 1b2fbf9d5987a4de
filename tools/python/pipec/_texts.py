"""Many texts at once: as bytes and offsets, or as codes into a dictionary."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _native
from ._rows import Rows
from ._view import HOST, Misfit, counted

_FEW_TEXTS = 1024


def decode(values: "np.ndarray[Any, Any]", offsets: "np.ndarray[Any, Any]") -> list[str]:
    """Both are dense, and the offsets are int64 that a program made."""
    return _native.decode_texts(values.ctypes.data, offsets.ctypes.data, len(offsets) - 1)


def encode(texts: Any) -> Rows | None:
    """Nothing unless it is a list of strings, all of which are proper Unicode."""
    encoded = _native.encode_texts(texts) if type(texts) is list else None
    return encoded and Rows(encoded[0], np.frombuffer(encoded[1], np.int64))


@functools.cache
def _copier() -> Any:
    from ._program import compile

    return compile("input texts: [str]; output copy = texts", device="gpu")


class Texts(Rows):
    """A `[str]` result that stays where the program made it, as bytes and offsets.

    It reads as a list of strings, which are made on the host when the first is asked for.
    """

    def tolist(self) -> list[Any]:
        if isinstance(self.values, np.ndarray):
            return decode(self.values, self.offsets)
        return list(_copier().run({"texts": self}, arrays="numpy")["copy"])

    @functools.cached_property
    def _strings(self) -> list[str]:
        return self.tolist()

    def __getitem__(self, index: Any) -> Any:
        return self._strings[index]

    def __iter__(self) -> Iterator[str]:
        return iter(self._strings)

    def __eq__(self, other: object) -> bool:
        return self._strings == list(other) if isinstance(other, list | Texts) else NotImplemented

    __hash__ = None  # type: ignore[assignment]

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (self._strings,)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return np.array(self._strings, dtype)

    def __arrow_c_device_array__(self, requested_schema: object = None, **options: object) -> tuple[object, object]:
        """As large strings, with no copy. It is complete, so no stream need wait for it."""
        if unknown := [name for name, value in options.items() if value is not None]:
            raise NotImplementedError(f"there is no option `{unknown[0]}`")
        is_on_host = isinstance(self.values, np.ndarray)
        values, offsets = (
            (array.__array_interface__ if is_on_host else array.__cuda_array_interface__)["data"][0]
            for array in (self.values, self.offsets)
        )
        return _native.export_texts(
            self, values, offsets, len(self), HOST if is_on_host else self.__dlpack_device__()[1]
        )


def checked_codes(codes: "np.ndarray[Any, Any]", texts: int) -> "np.ndarray[Any, Any]":
    if len(codes) > 0 and not 0 <= int(codes.min()) <= int(codes.max()) < texts:
        raise Misfit(f"it has a code outside its dictionary of {counted(texts, 'text')}")
    return codes


@dataclass(frozen=True, eq=False)
class Coded:
    """Text i is `dictionary[codes[i]]`. The dictionary may repeat a text, or have some that no code names."""

    codes: "np.ndarray[Any, Any]"
    dictionary: Any
    #: Gives the texts themselves, in their library's form.
    decoded: Callable[[], Any]

    def is_worthwhile(self, most_texts: int) -> bool:
        """A program ranks the whole dictionary, in 32 bits, however few of its texts are used."""
        return 0 < len(self.dictionary) <= min(max(len(self.codes), _FEW_TEXTS), np.iinfo(np.int32).max, most_texts)
