"""Small count matrices whose markers are known by name."""

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

LABELS = ["lineage", "type"]
LINEAGE = {"CD4": "T", "CD8": "T", "B": "B", "Mono": "Myeloid", "DC": "Myeloid"}
MARKERS = {
    "CD3E": ("CD4", "CD8"),
    "CD4": ("CD4",),
    "CD8A": ("CD8",),
    "MS4A1": ("B",),
    "LYZ": ("Mono", "DC"),
    "CD14": ("Mono",),
    "FCER1A": ("DC",),
}


def marked_cells(sizes=(60,) * 5, n_others=60, seed=0, **more):
    """Counts of ``MARKERS``, of ``more`` genes given as (types, mean) and of genes N0, N1..."""
    rng = np.random.default_rng(seed)
    types = rng.permutation(np.repeat(list(LINEAGE), sizes))
    genes = {gene: (on, 12) for gene, on in MARKERS.items()} | more
    means = [np.where(np.isin(types, on), mean, 0.2) for on, mean in genes.values()]
    means = np.column_stack([*means, np.full((len(types), n_others), 4.0)])
    counts = rng.poisson(means * rng.lognormal(0, 0.2, (len(types), 1)))
    obs = pd.DataFrame({"lineage": [LINEAGE[name] for name in types], "type": types})
    names = [*genes, *(f"N{number}" for number in range(n_others))]
    return AnnData(
        sparse.csr_matrix(counts, dtype=np.float32),
        obs=obs.astype("category").rename(index="cell{}".format),
        var=pd.DataFrame({"gene_ids": [f"ENSG{n:011}" for n in range(len(names))]}, index=names),
    )
