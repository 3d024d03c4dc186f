"""Cell Ranger and Space Ranger output in each of its layouts."""

import gzip
import io

import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import mmwrite

import pyceitea as ct

CELLS = ["AAACATACAACCAC-1", "AAACATTGAGCTAC-1", "AAACATTGATCAGC-1"]
FEATURES = [
    ("ENSG1", "TBCE", "Gene Expression"),
    ("ENSG2", "NA", "Gene Expression"),
    ("ENSG3", "TBCE", "Gene Expression"),
    ("ENSG4", "CD4", "Gene Expression"),
    ("CD4", "CD4", "Antibody Capture"),
]
COUNTS = np.array([[1, 0, 2, 0, 900], [0, 3, 0, 0, 800], [4, 0, 0, 5, 0]], np.int32)
POSITIONS = "".join(
    f"{cell},{int(cell in CELLS)},{i},{i + 5},{100 + i},{200 + i}\n"
    for i, cell in enumerate(["TTTTTTTTTTTTTT-1", *CELLS[::-1]])
)


def write_market(folder, *, old=False, zipped=False, prefix=""):
    folder.mkdir(parents=True, exist_ok=True)
    matrix = io.BytesIO()
    mmwrite(matrix, sparse.coo_matrix((COUNTS[:, :4] if old else COUNTS).T))
    features = [feature[:2] for feature in FEATURES[:4]] if old else FEATURES
    for name, data in {
        "matrix.mtx": matrix.getvalue(),
        "barcodes.tsv": "\n".join(CELLS).encode(),
        "genes.tsv" if old else "features.tsv": "\n".join(map("\t".join, features)).encode(),
    }.items():
        path = folder / (prefix + name + ".gz" * zipped)
        path.write_bytes(gzip.compress(data) if zipped else data)


def write_hdf5(path, *, old=False):
    matrix = sparse.csr_matrix(COUNTS[:, :4] if old else COUNTS)
    ids, names, kinds = np.array(FEATURES[: matrix.shape[1]], "S").T
    with h5py.File(path, "w") as file:
        group = file.create_group("GRCh38" if old else "matrix")
        group.update(data=matrix.data, indices=matrix.indices, indptr=matrix.indptr)
        group.update(shape=matrix.shape[::-1], barcodes=np.array(CELLS, "S"))
        if old:
            group.update(genes=ids, gene_names=names)
        else:
            group.create_group("features").update(id=ids, name=names, feature_type=kinds)


def check(adata, *, old=False):
    genes = ["TBCE", "NA", "TBCE-1", "CD4"]
    expected = pd.DataFrame(COUNTS[:, :4], CELLS, genes, dtype=np.float32)
    pd.testing.assert_frame_equal(adata.to_df().astype(adata.X.dtype), expected)
    assert list(adata.var["gene_ids"]) == ["ENSG1", "ENSG2", "ENSG3", "ENSG4"]
    if not old:
        assert adata.obsm["antibody_capture"].to_dict("list") == {"CD4": [900, 800, 0]}


@pytest.mark.parametrize("prefix", ["", "GSM123_day1_"])
@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize("old", [False, True])
def test_matrix_market_folders(old, zipped, prefix, tmp_path, caplog):
    write_market(tmp_path, old=old, zipped=zipped, prefix=prefix)
    check(ct.read(tmp_path), old=old)
    assert "repeats the gene names 'TBCE'" in caplog.text


@pytest.mark.parametrize("old", [False, True])
def test_hdf5_files(old, tmp_path):
    write_hdf5(tmp_path / "cells.h5", old=old)
    check(ct.read(tmp_path / "cells.h5"), old=old)


@pytest.mark.parametrize(
    "place", ["outs/filtered_feature_bc_matrix", "filtered_gene_bc_matrices/hg19"]
)
def test_the_filtered_matrix_is_found_in_a_folder_of_results(place, tmp_path):
    write_market(tmp_path / place)
    write_market(tmp_path / place.replace("filtered", "raw"), old=True)
    check(ct.read(tmp_path))


def test_several_samples_in_one_folder_must_be_chosen_from(tmp_path):
    write_market(tmp_path, prefix="a_", old=True)
    write_market(tmp_path, prefix="b_")
    with pytest.raises(ValueError, match=r"several matrices: 'a_matrix\.mtx', 'b_matrix\.mtx'"):
        ct.read(tmp_path)
    check(ct.read(tmp_path / "b_matrix.mtx"))


def test_lists_saved_again_by_a_spreadsheet(tmp_path):
    write_market(tmp_path)
    features = tmp_path / "features.tsv"
    features.write_text("gene_id;name;type\n" + features.read_text().replace("\t", ";") + "\n;;\n")
    check(ct.read(tmp_path))


@pytest.mark.parametrize("hdf5", [False, True])
@pytest.mark.parametrize(
    ("name", "header"),
    [
        ("tissue_positions_list.csv", ""),
        (
            "tissue_positions.csv",
            "barcode,in_tissue,array_row,array_col,pxl_row_in_fullres,pxl_col_in_fullres\n",
        ),
    ],
)
def test_visium_spots_get_their_coordinates(name, header, hdf5, tmp_path):
    (tmp_path / "spatial").mkdir()
    positions = tmp_path / "spatial" / name
    positions.write_text(header + POSITIONS)
    if hdf5:
        write_hdf5(tmp_path / "V1_Brain_filtered_feature_bc_matrix.h5")
    else:
        write_market(tmp_path / "filtered_feature_bc_matrix", zipped=True)
    adata = ct.read(tmp_path)
    check(adata)
    assert adata.obsm["spatial"].tolist() == [[203, 103], [202, 102], [201, 101]]
    assert list(adata.obs["array_col"]) == [8, 7, 6]
    positions.write_text(header + POSITIONS.replace(CELLS[1], "other"))
    with pytest.raises(ValueError, match=f"place the spots '{CELLS[1]}'"):
        ct.read(tmp_path)


@pytest.mark.parametrize(
    ("name", "zipped", "kept", "cause"),
    [
        ("matrix.mtx", False, -12, r"matrix\.mtx is truncated"),
        ("matrix.mtx.gz", True, -12, r"matrix\.mtx\.gz is truncated"),
        ("barcodes.tsv", False, 33, "has 2 entries, but the matrix has 3"),
        ("features.tsv.gz", True, -12, r"features\.tsv\.gz is truncated"),
        ("features.tsv", False, 0, r"features\.tsv is empty"),
    ],
)
def test_a_truncated_part_is_named(name, zipped, kept, cause, tmp_path):
    write_market(tmp_path, zipped=zipped)
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:kept])
    with pytest.raises(ValueError, match=cause):
        ct.read(tmp_path)


def test_a_missing_part_is_named(tmp_path):
    with pytest.raises(ValueError, match=r"holds no matrix\.mtx"):
        ct.read(tmp_path)
    write_market(tmp_path)
    (tmp_path / "barcodes.tsv").unlink()
    with pytest.raises(ValueError, match=r"needs barcodes\.tsv beside it"):
        ct.read(tmp_path)
    with h5py.File(tmp_path / "other.h5", "w") as file:
        file.create_group("matrix")
    with pytest.raises(ValueError, match="not a 10x HDF5 file"):
        ct.read(tmp_path / "other.h5")
