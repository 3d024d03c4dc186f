"""Python values as plain R values: vectors, factors, matrices, data frames and lists."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ._session import call, rinterface

NA_INTEGER = np.iinfo(np.int32).min
_MAX_INTEGER = np.iinfo(np.int32).max


def _with(value: Any, **attributes: Any) -> Any:
    # rpy2's own setter would not mark a value with a class as an object, so no method would apply.
    return rinterface().baseenv["structure"](value, **attributes)


def _numbers(kind: str, values: Any, dtype: type) -> Any:
    array: np.ndarray = np.ascontiguousarray(values, dtype=dtype)
    vector = getattr(rinterface(), kind)
    return vector.from_memoryview(memoryview(array.data)) if array.size else vector([])


def _integers(values: Any) -> Any:
    return _numbers("IntSexpVector", values, np.int32)


def strings(values: Any) -> Any:
    """A character vector, with NA for missing values."""
    r = rinterface()
    values = np.asarray(values, dtype=object)
    return r.StrSexpVector(
        [
            r.NA_Character if absent else value.decode() if isinstance(value, bytes) else str(value)
            for value, absent in zip(values, pd.isna(values), strict=True)
        ]
    )


def _factor(values: pd.Categorical) -> Any:
    codes = values.codes.astype(np.int32)
    kinds = ["ordered", "factor"] if values.ordered else ["factor"]
    return _with(
        _integers(np.where(codes < 0, NA_INTEGER, codes + 1)),
        **{"levels": strings(values.categories), "class": strings(kinds)},
    )


def _vector(values: Any) -> Any:
    """One R vector from a one-dimensional NumPy or pandas array."""
    if isinstance(values, pd.Categorical):
        return _factor(values)
    if values.dtype == object:
        values = pd.array(values)
        if values.dtype.kind == "O" and not all(map(pd.api.types.is_scalar, values)):
            raise TypeError("R has no vector of such objects")
    kind = values.dtype.kind
    if kind == "f":
        return _numbers("FloatSexpVector", values, np.float64)
    if kind not in "biu":
        return strings(values)
    absent = np.asarray(pd.isna(values))
    known = np.asarray(values[~absent]) if absent.any() else np.asarray(values)
    largest = max(int(known.max(initial=0)), -int(known.min(initial=0)))
    if largest > 2**53:  # Identifiers that a double would round.
        return strings(values)
    if largest > _MAX_INTEGER:
        return _vector(pd.array(values, dtype="Float64"))
    codes = np.full(len(values), NA_INTEGER, np.int32)
    codes[~absent] = known
    return _numbers("BoolSexpVector" if kind == "b" else "IntSexpVector", codes, np.int32)


def _array(values: np.ndarray) -> Any:
    vector = _vector(values.ravel(order="F"))
    # R has no scalars, so a dimension tells an array of one item from the item.
    has_shape = values.ndim > 1 or values.shape == (1,)
    return _with(vector, dim=_integers(values.shape)) if has_shape else vector


def _sparse(matrix: Any) -> Any:
    """A dgCMatrix made from its slots. anndata2ri goes through triplets, eight times slower."""
    if matrix.nnz > _MAX_INTEGER:
        raise ValueError(
            f"R's sparse matrices hold at most {_MAX_INTEGER:,} values, and one here has "
            f"{matrix.nnz:,}. Pass fewer cells or genes."
        )
    columns = sparse.csc_matrix(matrix)
    if not columns.has_canonical_format:
        columns = columns.copy()
        columns.sum_duplicates()
    return call(
        ".sparseFromSlots",
        i=_integers(columns.indices),
        p=_integers(columns.indptr),
        x=_numbers("FloatSexpVector", columns.data, np.float64),
        Dim=_integers(columns.shape),
    )


def _named_list(items: Mapping[Any, Any], where: str, lost: list[str]) -> Any:
    converted = {}
    for name, item in items.items():
        try:
            converted[name] = to_r(item, f"{where}[{name!r}]", lost)
        except TypeError:
            lost.append(f"{where}[{name!r}]")
    return _with(rinterface().ListSexpVector(converted.values()), names=strings(list(converted)))


def _frame(frame: pd.DataFrame, where: str, lost: list[str]) -> Any:
    if not frame.index.is_unique or isinstance(frame.index, pd.MultiIndex):
        frame = frame.reset_index()
    numbered = frame.index.equals(pd.RangeIndex(len(frame)))
    rows = _integers([NA_INTEGER, -len(frame)]) if numbered else strings(frame.index)
    return _with(
        _named_list(columns_of(frame), where, lost),
        **{"class": strings(["data.frame"]), "row.names": rows},
    )


def columns_of(frame: pd.DataFrame) -> dict[Any, pd.Series]:
    """The columns by name, for tables whose row names R's data frames might refuse."""
    if not frame.columns.is_unique:
        repeated = frame.columns[frame.columns.duplicated()][0]
        raise ValueError(f"A table has several columns named {repeated!r}. Rename all but one.")
    return dict(frame.items())


def to_r(value: Any, where: str = "", lost: list[str] | None = None) -> Any:
    """Convert ``value``, or raise a TypeError.

    Entries of mappings and tables that have no R form are left out and appended to ``lost``, as
    paths that start with ``where``.
    """
    r = rinterface()
    lost = [] if lost is None else lost
    if value is None:
        return r.NULL
    if isinstance(value, r.Sexp):
        return value
    if isinstance(value, pd.DataFrame):
        return _frame(value, where, lost)
    if isinstance(value, Mapping):
        return _named_list(value, where, lost)
    if sparse.issparse(value):
        return _sparse(value)
    if isinstance(value, pd.Series | pd.Index | pd.Categorical):
        return _vector(value if isinstance(value, pd.Categorical) else value.values)
    if isinstance(value, np.ndarray) and value.dtype.names:
        return _with(_frame(pd.DataFrame(value), where, lost), records=to_r(True))
    if isinstance(value, np.ndarray):
        return _array(np.asarray(value))
    if isinstance(value, list | tuple):
        if len({type(item) for item in value}) == 1 and np.isscalar(value[0]):
            return _array(np.array(value))
        return r.ListSexpVector([to_r(item, where, lost) for item in value])
    if pd.api.types.is_scalar(value):
        return _vector(np.array([value]))
    raise TypeError(f"R has no form for a {type(value).__name__}")
