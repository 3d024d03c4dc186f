from ._embedding import embedding as embedding
from ._sunburst import sunburst as sunburst
from ._tree import tree as tree
