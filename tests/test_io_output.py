"""Output appears whole or not at all, and text stays text."""

import csv
import os
import random

import pandas as pd
import pytest

from pyceitea._io.output import check_new, new_file, new_folder, write_csv
from pyceitea._io.tables import read_table


def contents(folder):
    return {
        str(path.relative_to(folder)): path.is_file() and path.read_text()
        for path in folder.rglob("*")
    }


def test_a_file_appears_only_at_the_end_with_ordinary_permissions(tmp_path):
    target = tmp_path / "new" / "deep" / "a.txt"
    with new_file(target) as staged:
        staged.write_text("x")
        assert not (tmp_path / "new").exists()
    assert contents(tmp_path) == {"new": False, "new/deep": False, "new/deep/a.txt": "x"}
    (tmp_path / "plain").touch()
    assert target.stat().st_mode == (tmp_path / "plain").stat().st_mode
    assert target.parent.stat().st_mode == (tmp_path / "new").stat().st_mode


@pytest.mark.parametrize("error", [RuntimeError, KeyboardInterrupt])
@pytest.mark.parametrize("folder", [".", "new/results"])
def test_a_failure_leaves_everything_as_it_was(tmp_path, error, folder):
    (tmp_path / "a").write_text("old")

    def fail():
        with new_folder(tmp_path / folder, overwrite=True, names=["a"]) as staged:
            (staged / "a").write_text("new")
            raise error

    with pytest.raises(error):
        fail()
    assert contents(tmp_path) == {"a": "old"}


def test_a_file_that_appears_meanwhile_is_not_replaced(tmp_path):
    def race():
        with new_file(tmp_path / "a") as staged:
            staged.write_text("ours")
            (tmp_path / "a").write_text("theirs")

    with pytest.raises(ValueError, match="already exists"):
        race()
    assert contents(tmp_path) == {"a": "theirs"}


def test_overwriting_replaces_one_result_and_keeps_other_files(tmp_path):
    for name in ("a", "stale", "notes"):
        (tmp_path / name).write_text("old")
    with pytest.raises(ValueError, match="stale already exists"):
        new_folder(tmp_path, names=["b", "stale"]).__enter__()
    with new_folder(tmp_path, overwrite=True, names=["a", "stale"]) as staged:
        (staged / "a").write_text("new")
    assert contents(tmp_path) == {"a": "new", "notes": "old"}


def test_names_that_cannot_be_written_are_refused(tmp_path):
    (tmp_path / "file").touch()
    (tmp_path / "link").symlink_to("nowhere")
    os.mkfifo(tmp_path / "pipe")
    for name, cause in [(".", "is a folder"), ("file/a", "is a file"), ("pipe", "not a regular")]:
        with pytest.raises(ValueError, match=cause):
            check_new(tmp_path / name, overwrite=True)
    with pytest.raises(ValueError, match="already exists"):
        check_new(tmp_path / "link")


def test_formulas_are_disarmed_and_numbers_are_not(tmp_path):
    table = pd.DataFrame(
        {
            "=title": pd.Categorical(["=1+1", "@SUM(A1)", "-2+3", "+", "-1"]),
            "effect": [-1.5, 2, 3, 4, None],
        },
        index=pd.Index(["+A1", "NA", "007", "T/NK", "AAAC-1"], name="cell"),
    )
    write_csv(table, tmp_path / "a.csv", index=True)
    assert list(csv.reader((tmp_path / "a.csv").read_text().splitlines())) == [
        ["cell", "'=title", "effect"],
        ["'+A1", "'=1+1", "-1.5"],
        ["NA", "'@SUM(A1)", "2.0"],
        ["007", "'-2+3", "3.0"],
        ["T/NK", "+", "4.0"],
        ["AAAC-1", "-1", ""],
    ]
    expected = table.reset_index().astype({"=title": object}).infer_objects()
    pd.testing.assert_frame_equal(read_table(tmp_path / "a.csv").infer_objects(), expected)


def test_any_name_and_number_is_read_back(tmp_path):
    rng = random.Random(0)
    for _ in range(150):
        texts = (
            "".join(rng.choices("=+-@'\",;\t\n 017eNAé", k=rng.randint(1, 4))) for _ in range(4)
        )
        table = pd.DataFrame({"gene": [text.strip() or "NA" for text in texts]})
        table["weight"] = [rng.gauss() * 10 ** rng.randint(-20, 20) for _ in range(4)]
        write_csv(table, tmp_path / "a.csv")
        found = read_table(tmp_path / "a.csv", text=["gene"])
        pd.testing.assert_frame_equal(found.infer_objects(), table, check_exact=True)
