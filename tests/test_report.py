import base64
import io
import json
import os
import re

import anndata as ad
import numpy as np
import pandas as pd
import pytest
from browser import start_chromium
from drawn import AWKWARD, SIZES, blood, bushy
from PIL import Image, ImageColor
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.select import Select

import pyceitea as ct
from pyceitea._report import write

CSS = "css selector"


@pytest.fixture(scope="module")
def chromium():
    driver = start_chromium()
    if driver is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Needs chromium and chromedriver.")
    yield driver
    driver.quit()


class Page:
    def __init__(self, driver, path):
        self.driver, self.path = driver, path

    def open(self, adata, **options):
        self.driver.get(ct.write_report(adata, self.path, **options).as_uri())
        return self

    def find(self, selector):
        return self.driver.find_element(CSS, selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)"
        return self.driver.execute_script(script, selector)

    def click(self, label):
        row = self.texts(".row .label").index(label)
        self.driver.find_elements(CSS, ".row .label")[row].click()

    def pixels(self):
        url = self.driver.execute_script("return document.getElementById('cells').toDataURL()")
        return np.array(Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))))

    def where(self, color):
        """The rows and columns of the canvas that have this colour."""
        return np.nonzero((self.pixels() == ImageColor.getcolor(color, "RGBA")).all(axis=2))


@pytest.fixture
def page(chromium, tmp_path):
    yield Page(chromium, tmp_path / "report.html")
    # A script error, or an attempt to load anything, which the page's policy blocks, is logged.
    assert chromium.get_log("browser") == []


@pytest.fixture
def adata():
    return blood()


def data_of(path):
    return json.loads(re.search(r'application/json">(.*?)</script>', path.read_text("utf-8"))[1])


def test_a_click_shows_a_nodes_cells_markers_support_and_composition(adata, page):
    stored = adata.uns["ceitea"]["nodes"]
    stored.loc[stored["id"] == "C2", ["split", "support", "separation"]] = "gradient", 3.46, 7.0
    color = ct.get.hierarchy(adata).nodes["color"]
    page.open(adata)
    assert page.texts("#summary") == ["250 cells in 5 clusters and 2 levels"]
    assert page.where(color["C1.1"])[1].max() < page.where(color["C3"])[1].min()
    assert page.where(color["C1.1"])[0].min() > page.where(color["C1.2"])[0].max()

    page.click("C2")
    lit = [node for node in adata.obs["ceitea"].cat.categories if len(page.where(color[node])[0])]
    assert lit == ["C2.1", "C2.2"]
    assert page.texts("#size") == ["80 cells, 32% of all"]
    assert page.texts("#support b") == ["7.0", "Gradient split", "3.5"]
    assert sorted(page.texts("#markers td:first-child")[:4]) == ["M_0", "M_1", "M_2", "M_3"]
    assert {"M.CD145063%100%", "M.CD163038%100%", "depth2.52.9"} <= set(
        page.texts("#composition tr")
    )
    assert {"resolution1.5", f"pyceitea{ct.__version__}"} <= set(page.texts("#about tr"))
    assert not page.find("#panel").is_displayed()
    assert "ceitea_markers" not in adata.uns


def test_cells_keys_search_and_address_select_nodes(adata, page):
    color = ct.get.hierarchy(adata).nodes["color"]
    page.open(adata)
    offset = np.median(page.where(color["C2.2"]), axis=1) - np.array(page.pixels().shape[:2]) / 2
    pointer = ActionChains(page.driver, duration=0)
    pointer.move_to_element_with_offset(
        page.find("#cells"), *map(int, offset[::-1])
    ).click().perform()
    assert page.texts("#details h2") == page.texts("#tooltip") == ["C2.2"]
    page.find("#tree").send_keys(Keys.UP, Keys.LEFT, Keys.LEFT)
    assert page.texts("#details h2") == ["C2"]
    assert "C2.1" not in page.texts(".row .label")
    page.find("#search").send_keys("m.cd14_2", Keys.ENTER)
    assert page.texts("[aria-selected=true] .label") == ["C2.1"]
    assert page.texts("mark") == ["M.CD14_2"]
    page.driver.refresh()
    assert page.texts("#details h2") == ["C2.1"]


def test_views_levels_and_zoom(adata, page):
    adata.obsm["spatial"] = adata.obsm["X_umap"]
    color = ct.get.hierarchy(adata).nodes["color"]
    page.open(adata)
    assert page.texts("#views button") == ["Tissue", "UMAP"]
    assert page.where(color["C1.1"])[0].max() < page.where(color["C1.2"])[0].min()
    page.find("#views button:last-child").click()
    Select(page.find("#level")).select_by_visible_text("Level 1")
    assert not len(page.where(color["C1.2"])[0])
    page.find("#zoom-in").click()
    assert not len(page.where(color["C3"])[0])
    page.find("#zoom-reset").click()
    assert len(page.where(color["C3"])[0])


def test_text_stays_text(adata, page):
    ct.tl.rename(
        adata, dict(zip(["C1", "C1.1", "C1.2", "C2.1", "C2.2", "C3"], AWKWARD, strict=True))
    )
    adata.obs[AWKWARD[0]] = np.resize(AWKWARD, adata.n_obs)
    adata.var_names = [gene.replace("B_", "<i>$data</i>") for gene in adata.var_names]
    ct.tl.enrich(adata, {AWKWARD[4]: adata.var_names[24:28]}, n_genes=4)
    page.open(adata, title="</title><b>mine</b>", annotations=AWKWARD[0])
    assert page.driver.title == page.find("h1").text == "</title><b>mine</b>"
    for name in AWKWARD:
        page.click(name)
        assert page.texts("#details h2")[0].startswith(name)
    assert page.texts("#markers td")[0].startswith("<i>$data</i>")
    assert page.texts("#enrichment td")[:3] == [AWKWARD[4], "4", "4"]
    assert set(AWKWARD) <= set(page.texts("#tree-key > span"))
    assert page.texts("i, h1 b, h2 b, h3 b, .row b, td b") == []


def test_the_panel(adata, page):
    panel = ct.tl.panel(adata, 4)
    evaluation = ct.tl.evaluate_panel(adata, sizes=[2], n_splits=2)
    ct.tl.rename(adata, {panel.genes["node"][0]: "renamed"})
    page.open(adata)
    assert page.texts("#panel td:first-child")[:4] == panel.names
    assert f"{evaluation.accuracy:.1%} with 4 genes" in page.find("#panel").text
    assert len(page.texts("#panel circle")) == 6
    page.find("#panel td button").click()
    assert page.texts("[aria-selected=true] .label") == ["renamed"]
    assert panel.names[0] in page.find("#panel-genes").text


def test_many_cells_and_nodes_fit_the_size_limit(page, monkeypatch):
    monkeypatch.setattr(write, "MAX_BYTES", 250_000)
    adata = bushy(n_cells=60_000)
    page.open(adata, annotations="a")
    assert page.path.stat().st_size < 252_000
    assert re.match(r"A sample of \d\d,\d{3} of the 60,000 cells", page.texts("#caption")[0])
    assert len(page.texts(".row")) == 1 + 8 + 32
    nodes = ct.get.hierarchy(adata).nodes
    rarest = nodes["n_cells"].idxmin()
    page.find("#labels").click()
    page.find("#search").send_keys(rarest, Keys.ENTER)
    rows, columns = page.where(nodes["color"][rarest])
    assert len(rows) > 20
    assert np.ptp(columns) < page.pixels().shape[1] / 8


def test_one_cluster_without_expression_or_coordinates(adata, page):
    bare = ad.AnnData(obs=adata.obs[["ceitea_leaf"]], uns={"ceitea": adata.uns["ceitea"]})
    ct.tl.collapse(bare, "C")
    page.open(bare)
    assert page.texts("#support p") == ["The cells form a single cluster."]
    assert not page.find("#cells").is_displayed()


def test_a_bare_graph_gets_a_layout(tmp_path):
    graph, _ = ct.datasets.block_model(90, 3)
    adata = ad.AnnData(obs=pd.DataFrame(index=map(str, range(90))), obsp={"connectivities": graph})
    ct.tl.hierarchy(adata)
    data = data_of(ct.write_report(adata, tmp_path / "report.html"))
    assert [(view["title"], sum(view["counts"])) for view in data["views"]] == [
        ("Neighbour layout", 90)
    ]
    assert "markers" not in data


def test_curation_and_subsets_carry_through(adata, tmp_path):
    ct.tl.rename(adata, {"C1.2": "shared", "C3": "shared"})
    ct.tl.exclude(adata, "C2.2")
    ct.tl.enrich(adata, {"set": ["T.CD4_0", "T.CD4_1"]}, n_genes=4)
    ct.tl.node_markers(adata)
    data = data_of(ct.write_report(adata, tmp_path / "all.html"))
    assert data["summary"] == "220 cells in 3 clusters and 2 levels; 30 more are excluded"
    markers = dict(
        zip([node["id"] for node in data["nodes"]], data["markers"]["rows"], strict=True)
    )
    assert markers["C1.2"] == markers["C3"] != []
    assert markers["C2"] == markers["C2.1"] != []
    assert "enrichment" in data

    data = data_of(ct.write_report(adata[adata.obs["lineage"] == "T"], tmp_path / "part.html"))
    assert [node["n_cells"] for node in data["nodes"] if node["is_tip"]] == [90, 60]
    assert data["markers"]["rows"][-1] != markers["C1.2"]
    assert "enrichment" not in data


def test_stored_markers_are_used_for_their_own_cut(adata, tmp_path):
    ct.tl.node_markers(adata, n_genes=2)
    for level, reused in [(None, True), (1, False)]:
        data = data_of(ct.write_report(adata, tmp_path / f"{level}.html", level=level))
        assert (len(data["markers"]["rows"][1]) == 2) == reused


def test_only_the_chosen_annotations_are_in_the_file(adata, tmp_path):
    adata.obs["barcode"] = "cell-" + adata.obs_names
    adata.obs["same"] = "everywhere"
    adata.obs["lists"] = [[donor] for donor in adata.obs["donor"]]
    data = data_of(ct.write_report(adata, tmp_path / "default.html", markers=False))
    assert [part["name"] for part in data["annotations"]] == ["lineage", "type", "donor", "depth"]
    assert "markers" not in data
    assert "donor" not in ct.write_report(adata, tmp_path / "none.html", annotations=[]).read_text(
        "utf-8"
    )


def test_a_cut_too_large_to_show_is_coarsened(adata, tmp_path, monkeypatch):
    monkeypatch.setattr(write, "MAX_CLUSTERS", 3)
    data = data_of(ct.write_report(adata, tmp_path / "report.html"))
    assert sum(node["is_tip"] for node in data["nodes"]) == 3
    assert f"The full cut has {len(SIZES)}" in data["summary"]


def test_nothing_is_overwritten_or_half_written(adata, tmp_path):
    path = tmp_path / "report.html"
    path.write_text("mine")
    with pytest.raises(ValueError, match="already exists"):
        ct.write_report(adata, path)
    with pytest.raises(ValueError, match="annotations='absent' is not in obs"):
        ct.write_report(adata, path, annotations="absent", overwrite=True)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]
    first = ct.write_report(adata, path, overwrite=True).read_bytes()
    assert first == ct.write_report(adata, path, overwrite=True).read_bytes() != b"mine"
