# The public names. `__init__.py` reads this file, and imports each name when it is first used.
from ._agglomerate.linkage import average as average
from ._agglomerate.linkage import centroid as centroid
from ._agglomerate.linkage import complete as complete
from ._agglomerate.linkage import hclust as hclust
from ._agglomerate.linkage import linkage as linkage
from ._agglomerate.linkage import linkage_vector as linkage_vector
from ._agglomerate.linkage import median as median
from ._agglomerate.linkage import single as single
from ._agglomerate.linkage import ward as ward
from ._agglomerate.linkage import weighted as weighted
from ._distance.inputs import ClusterWarning as ClusterWarning
from ._distance.pdist import pdist as pdist
from ._distance.pdist import squareform as squareform

__version__: str
