"""Lazy data on a real cluster of local processes gives the results of data in memory."""

import os
import signal
import socket

import anndata
import numpy as np
import pandas as pd
import psutil
import pytest
from click.testing import CliRunner

import pyceitea as ct
from pyceitea._core.blocks import BLOCK_ROWS, sum_blocks
from pyceitea.cli import main
from pyceitea.cli.cluster import LOOPBACK, connect


@pytest.fixture(scope="module")
def client():
    with connect(2, "2GB", None) as client:
        yield client


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("cluster") / "cells.h5ad"
    ct.datasets.nested_counts(BLOCK_ROWS + 200, 100, types=(2, 2), effect=4).write_h5ad(path)
    return path


def analysed(adata):
    ct.tl.hierarchy(adata)
    ct.tl.node_markers(adata)
    panel = ct.tl.panel(adata, 8)
    ct.tl.transfer(adata, panel)
    embedding = pd.DataFrame(adata.obsm["X_ceitea"])
    return embedding, adata.obs, ct.get.node_markers(adata), panel.genes


def test_the_cluster_listens_on_loopback_only(client):
    processes = map(psutil.Process, [os.getpid(), *client.run(os.getpid).values()])
    sockets = [found for process in processes for found in process.net_connections()]
    assert {found.laddr.ip for found in sockets if found.status == "LISTEN"} == {LOOPBACK}


def test_every_tool_gives_identical_results_on_workers(client, path):
    lazy = ct.read(path, lazy=True)
    assert set(sum_blocks(lambda *_: [os.getpid()], lazy.X)) <= set(client.run(os.getpid).values())
    for found, expected in zip(analysed(lazy), analysed(ct.read(path)), strict=True):
        pd.testing.assert_frame_equal(found, expected, check_exact=True)


def test_the_command_writes_the_same_files_through_a_scheduler(client, path, tmp_path):
    for name, options in [("memory", []), ("cluster", ["--scheduler", client.scheduler.address])]:
        arguments = ["run", str(path), "-o", str(tmp_path / name), *options]
        assert CliRunner().invoke(main, arguments, catch_exceptions=False).exit_code == 0
    for name in ("clusters.csv", "nodes.csv", "markers.csv", "tree.nwk"):
        assert (tmp_path / "cluster" / name).read_text() == (tmp_path / "memory" / name).read_text()
    assert (anndata.read_h5ad(tmp_path / "cluster/result.h5ad").X != ct.read(path).X).nnz == 0


def test_an_error_on_a_worker_keeps_its_message(client, path):
    with pytest.raises(ValueError, match="NaN or infinite"):
        sum_blocks(lambda *_: 0, ct.read(path, lazy=True).X * np.inf)


def test_a_pass_survives_the_death_of_a_worker(client, path, tmp_path):
    workers, marker = set(client.run(os.getpid).values()), tmp_path / "killed"

    def totals(block, rows):
        if rows.start and os.getpid() in workers and not marker.exists():
            marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return block.toarray().sum(axis=0)

    found = sum_blocks(totals, ct.read(path, lazy=True).X)
    assert marker.exists()
    np.testing.assert_array_equal(found, ct.read(path).X.toarray().sum(axis=0))


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    monkeypatch.setattr("pyceitea.cli.cluster.CONNECT_SECONDS", 0.2)
    with socket.socket() as reserved:  # ours, and not listening
        reserved.bind((LOOPBACK, 0))
        address = f"tcp://{LOOPBACK}:{reserved.getsockname()[1]}"
        with pytest.raises(ValueError, match=f"No Dask scheduler answers at {address}"):
            connect(None, None, address).__enter__()
