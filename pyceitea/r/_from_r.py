"""Plain R values as Python values that an h5ad file can hold."""

from typing import Any

import numpy as np
import pandas as pd

from ._session import call, rinterface
from ._to_r import NA_INTEGER


def _attribute(value: Any, name: str) -> Any:
    return value.do_slot(name) if name in value.list_attrs() else None


def _numbers(vector: Any, dtype: type) -> np.ndarray:
    """A flat copy of the vector's memory, which R may free."""
    if not len(vector):
        return np.empty(0, dtype)
    return np.array(np.asarray(vector.memoryview()).ravel(order="F"), dtype=dtype)


def _strings(vector: Any) -> np.ndarray:
    missing = rinterface().NA_Character
    return np.array([None if item is missing else item for item in vector], dtype=object)


def _vector(vector: Any) -> Any:
    """A one-dimensional NumPy array, or a pandas one for factors and missing values."""
    kind = vector.typeof.name
    if kind == "REALSXP":
        values = _numbers(vector, np.float64)
        values[np.isnan(values)] = np.nan  # R's NA is a signalling NaN, on which NumPy warns.
        return values
    if kind == "STRSXP":
        values = _strings(vector)
        return pd.Categorical(values) if pd.isna(values).any() else values
    values = _numbers(vector, np.int32)
    absent = values == NA_INTEGER
    if "factor" in vector.rclass:
        levels = _strings(vector.do_slot("levels"))
        labels = np.array([*levels, None], object)[np.where(absent, 0, values) - 1]
        return pd.Categorical(labels, levels[pd.notna(levels)], ordered="ordered" in vector.rclass)
    if kind == "LGLSXP":
        return pd.arrays.BooleanArray(values == 1, absent) if absent.any() else values == 1
    values = values.astype(np.int64)
    return pd.arrays.IntegerArray(values, absent) if absent.any() else values


def _atomic(vector: Any) -> Any:
    values = _vector(vector)
    if (shape := _attribute(vector, "dim")) is not None:
        return np.asarray(values).reshape(tuple(shape), order="F")
    if (names := _attribute(vector, "names")) is not None:
        return pd.DataFrame({"value": values}, index=_strings(names))
    if len(values) == 1 and isinstance(values, np.ndarray):
        return values.item()
    return values


def _entries(items: Any, where: str, lost: list[str]) -> dict[str, Any]:
    entries = {}
    for name, item in zip(call(".entryNames", items), items, strict=True):
        try:
            entries[name] = from_r(item, f"{where}${name}", lost)
        except TypeError:
            lost.append(f"{where}${name}")
    return entries


def _frame(frame: Any, where: str, lost: list[str]) -> Any:
    columns = {}
    for name, column in zip(call(".entryNames", frame), frame, strict=True):
        column = call(".plainColumn", column)
        if column.typeof.name == "NILSXP":
            lost.append(f"{where}${name}")
        else:
            columns[name] = _vector(column)
    rows = rinterface().baseenv["attr"](frame, "row.names")
    index = _strings(rows) if rows.typeof.name == "STRSXP" else pd.RangeIndex(len(rows))
    table = pd.DataFrame(columns, index=index)
    return table if _attribute(frame, "records") is None else table.to_records(index=False)


def from_r(value: Any, where: str = "", lost: list[str] | None = None) -> Any:
    """Convert ``value``, or raise a TypeError.

    Entries of lists and tables that have no Python form are left out and appended to ``lost``, as
    paths that start with ``where``.
    """
    lost = [] if lost is None else lost
    if value.typeof.name == "NILSXP":
        return None
    value = call(".plainValue", value)
    kind = value.typeof.name
    if kind == "NILSXP":
        raise TypeError(f"Python has no form for {where}")
    if kind == "S4SXP":
        from anndata2ri import scipy2ri

        # The converted matrix shares its memory with the R object.
        return scipy2ri.converter.rpy2py(value).copy()
    if kind != "VECSXP":
        return _atomic(value)
    return (_frame if "data.frame" in value.rclass else _entries)(value, where, lost)


def names_from_r(names: Any, size: int) -> pd.Index:
    """Row or column names, numbered as AnnData does where R has none."""
    if names.typeof.name == "NILSXP":
        return pd.RangeIndex(size).astype(str)
    return pd.Index(_strings(names)).fillna("NA")
