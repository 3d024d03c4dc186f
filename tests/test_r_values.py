import numpy as np
import pandas as pd
import pytest
from embedded_r import holds_in_r, in_r, needs_r
from scipy import sparse

from pyceitea.r._from_r import from_r
from pyceitea.r._to_r import to_r


@pytest.fixture(autouse=True)
def _r():
    needs_r()


@pytest.mark.parametrize("value", [None, True, 3, -2.5, "", "NA", 'a"); stop("é日本', np.inf])
def test_scalars_keep_their_type(value):
    back = from_r(to_r({"value": value, "after": 1}))
    assert back == {"value": value, "after": 1}
    assert type(back["value"]) is type(value)


@pytest.mark.parametrize("shape", [(0,), (1,), (4,), (1, 1), (3, 0), (2, 3), (2, 3, 4)])
@pytest.mark.parametrize("dtype", [bool, np.int8, np.uint32, np.float32, str])
def test_arrays_keep_their_shape(shape, dtype):
    array = np.random.default_rng(0).integers(0, 3, shape).astype(dtype)
    back = from_r(to_r(array))
    assert back.shape == shape
    assert back.tolist() == array.tolist()
    assert back.dtype.kind == {"u": "i", "U": "O"}.get(array.dtype.kind, array.dtype.kind)


def test_tables_keep_missing_values_levels_and_order():
    table = pd.DataFrame(
        {
            "a stage": pd.Categorical(["late", None, "NA"], ["NA", "late", "x"], ordered=True),
            "count": pd.array([1, None, -3], "Int64"),
            "flag": pd.array([True, None, False], "boolean"),
            "size": [0.5, np.nan, 2],
            "text": ["NA", "", "é"],
        },
        index=["1", "b", "NA"],
    )
    frame = to_r(table)
    holds_in_r(
        frame,
        "is.na(unlist(x[2, 1:4]))",
        "!anyNA(x$text)",
        "is.ordered(x[-1, ]$`a stage`)",
        "is.logical(x$flag)",
    )
    pd.testing.assert_frame_equal(from_r(frame), table)
    pd.testing.assert_frame_equal(from_r(to_r(table.iloc[:1, 3:])), table.iloc[:1, 3:])


def test_integers_past_the_range_of_r_are_not_rounded():
    table = pd.DataFrame({"edge": [-(2**31), 1], "large": [2**40, 1], "id": [2**62 + 1, 1]})
    assert from_r(to_r(table)).map(int).to_numpy().tolist() == table.to_numpy().tolist()


def test_an_index_that_r_refuses_becomes_a_column():
    table = pd.DataFrame({"gene": ["a", "b"]}, pd.Index(["C1", "C1"], name="node"))
    pd.testing.assert_frame_equal(from_r(to_r(table)), table.reset_index())


def test_record_arrays_come_back_as_such():
    records = np.rec.fromarrays([["a", "b"], [1.0, 2.0]], names=["0", "1"])
    back = from_r(to_r(records))
    assert back.dtype.names == ("0", "1")
    assert back.tolist() == records.tolist()


def test_sparse_matrices_are_copied_both_ways():
    unsorted = sparse.csc_matrix(([1.0, 2.0, 4.0], [2, 0, 0], [0, 3, 3]), shape=(3, 2))
    matrix = to_r(unsorted)
    assert unsorted.indices.tolist() == [2, 0, 0]
    back = from_r(matrix)
    assert back.toarray().tolist() == [[6, 0], [0, 0], [1, 0]]
    back.data[:] = 0
    holds_in_r(matrix, "sum(x) == 7")


def test_what_has_no_form_is_listed():
    lost = []
    back = from_r(to_r({"deep": {"f": print, "n": 1}, "ragged": [[1, 2], "a"]}, "uns", lost))
    assert lost == ["uns['deep']['f']"]
    assert back["deep"] == {"n": 1}
    assert back["ragged"]["2"] == "a"

    lost = []
    table = "DataFrame(a = Rle(1, 2), l = I(list(1, 2)))"
    value = in_r(f"list(f = sum, day = as.Date('2020-02-01'), t = {table})")
    back = from_r(value, "metadata", lost)
    assert lost == ["metadata$f", "metadata$t$l"]
    assert back["day"] == "2020-02-01"
    assert back["t"].to_dict("list") == {"a": [1, 1]}
