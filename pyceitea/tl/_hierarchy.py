from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from .._core.messages import log
from .._core.options import as_seed
from .._prepare.embed import embed
from .._prepare.source import choose_source
from .._prepare.stored import KEY
from .._prepare.values import expression_of
from .._tree.build import as_points, as_similarities, build
from .._tree.settings import Settings, check_size
from ._store import store

if TYPE_CHECKING:
    from anndata import AnnData


def hierarchy(
    adata: AnnData,
    *,
    use_rep: str | None = None,
    obsp: str | None = None,
    neighbors_key: str | None = None,
    layer: str | None = None,
    values: str | None = None,
    method: str = Settings.method,
    solver: str | None = Settings.solver,
    objective: str = Settings.objective,
    n_neighbors: int | None = Settings.n_neighbors,
    resolution: float = Settings.resolution,
    min_size: int | None = Settings.min_size,
    batch_key: str | None = None,
    spatial_key: str | None = None,
    key_added: str = KEY,
    random_state: Any = Settings.random_state,
    n_jobs: int | None = Settings.n_jobs,
    copy: bool = False,
) -> AnnData | None:
    """Build the tree of cell types."""
    settings = Settings(
        method, solver, objective, n_neighbors, resolution, min_size, as_seed(random_state), n_jobs
    )
    check_size(adata.n_obs)
    source = choose_source(
        adata, use_rep=use_rep, obsp=obsp, neighbors_key=neighbors_key, layer=layer
    )
    params = {name: value for name, value in asdict(settings).items() if value is not None}
    params.pop("n_jobs", None)
    params |= {"embedding": source.embedding, "n_dims": source.n_dims, "graph": source.graph}
    params |= {"layer": "", "values": "", "batch_key": batch_key or ""}
    params |= {"spatial_key": spatial_key or ""}
    graph = as_similarities(adata.obsp[source.graph]) if source.graph else None
    points = as_points(source.coordinates(adata)) if source.embedding else None
    if graph is None and points is None:
        expression = expression_of(adata, layer=layer, values=values, measured=False, n_jobs=n_jobs)
        points = as_points(embed(expression, n_jobs=n_jobs))
        params |= {"embedding": f"X_{key_added}", "layer": expression.source}
        params |= {"values": expression.kind}
    tree = build(points, graph, settings)
    log.info(repr(tree))
    adata = adata.copy() if copy else adata
    if params["layer"]:
        adata.obsm[params["embedding"]] = points
    store(adata, key_added, tree, params)
    return adata if copy else None
