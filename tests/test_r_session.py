import logging
import os
import subprocess
import sys

import pytest
from embedded_r import in_r, needs_r

from pyceitea.r import _session

WITHOUT_R = """
import pyceitea as ct, pyceitea.r, anndata
try:
    ct.r.to_sce(anndata.AnnData())
except ImportError as error:
    print(error)
"""


@pytest.mark.parametrize("missing", ["R", "rpy2"])
def test_without_r_the_calls_say_what_to_install(missing, tmp_path):
    environment = {name: value for name, value in os.environ.items() if name != "R_HOME"}
    code = WITHOUT_R
    if missing == "R":
        environment["PATH"] = str(tmp_path)
    else:
        code = f"import sys; sys.modules['rpy2'] = None\n{code}"
    run = subprocess.run(
        [sys.executable, "-c", code], env=environment, capture_output=True, text=True, check=True
    )
    assert "pip install 'pyceitea[r]'" in run.stdout


def test_conditions_arrive_as_pythons_own(caplog):
    needs_r()
    noisy = in_r("function() { message('use split.by'); warning('careful'); stop('broken') }")
    with (
        caplog.at_level(logging.INFO, "pyceitea"),
        pytest.warns(UserWarning, match="careful"),
        pytest.raises(ValueError, match=r"^broken$"),
    ):
        _session.call("do.call", noisy, in_r("list()"))
    assert caplog.messages == ["use split_by"]


def test_the_shared_r_files_never_call_python():
    paths = _session.sources()
    assert {"nodes.R", "containers.R", "handover-cellchat.R"} <= {path.name for path in paths}
    for path in paths:
        assert "reticulate::" not in path.read_text()
        assert ".callPython" not in path.read_text()
