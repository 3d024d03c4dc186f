"""``ceitea demo``: a first run that needs no file and no network."""

from pathlib import Path

import click

import pyceitea as ct

from .console import log
from .group import Command
from .options import PATH, check_outputs, overwrite_option
from .results import Results


@click.command("demo", cls=Command, short_help="Try it on 700 blood cells, without a download.")
@click.option(
    "-o",
    "--output",
    type=PATH,
    default="ceitea-demo",
    show_default=True,
    metavar="FOLDER",
    help="Where to write.",
)
@overwrite_option
def command(output: Path, overwrite: bool) -> None:
    """Build the tree of the 700 blood cells that come with scanpy, as 'ceitea run' would."""
    results = Results(output, overwrite)
    check_outputs(results.paths, inputs=[], overwrite=overwrite)
    log.info("Loading 700 blood cells (10x Genomics; Zheng et al. 2017).")
    adata = ct.datasets.pbmc()
    ct.tl.hierarchy(adata)
    results.write(adata, "Cell hierarchy of 700 blood cells")
