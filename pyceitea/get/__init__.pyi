from ._abundance import abundance as abundance
from ._enrichment import enrichment as enrichment
from ._hierarchy import hierarchy as hierarchy
from ._node_markers import node_markers as node_markers
from ._panel import panel as panel
from ._panel import panel_evaluation as panel_evaluation
