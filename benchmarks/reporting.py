"""How benchmarks print their results."""

import pandas as pd


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def show(title: str, table: pd.DataFrame) -> None:
    """Print a Markdown table."""
    print(f"### {title}\n")
    for row in [table.columns, ["---"] * table.shape[1], *table.itertuples(index=False)]:
        cells = ("" if pd.isna(x) else f"{x:.4f}" if isinstance(x, float) else x for x in row)
        print("|", " | ".join(map(str, cells)), "|")
    print(flush=True)
