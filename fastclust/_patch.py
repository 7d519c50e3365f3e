"""Routing `scipy.cluster.hierarchy` here, for code whose imports cannot be changed."""

from contextlib import ExitStack

import fastclust

from ._runtime.extras import require


def patch_scipy() -> ExitStack:
    """Replace every public name of `scipy.cluster.hierarchy` with fastclust's.

    This takes effect at once, in all threads. It reaches code that looks a name up in the module
    when it runs, as seaborn and scikit-learn do, but not names that were imported from it earlier.

    Returns
    -------
    contextlib.ExitStack
        Leaving it as a context manager, or calling its `close()`, undoes the patch.

    Examples
    --------
    >>> from scipy.cluster import hierarchy
    >>> with patch_scipy():
    ...     hierarchy.linkage is fastclust.linkage
    True
    """
    hierarchy = require("scipy.cluster.hierarchy", "stats")
    shared = {*hierarchy.__all__, "ClusterWarning"}.intersection(dir(fastclust))
    ours = {name: getattr(fastclust, name) for name in shared}
    undo = ExitStack()
    undo.callback(vars(hierarchy).update, {name: getattr(hierarchy, name) for name in shared})
    if hierarchy.ClusterWarning is not (warning := fastclust.ClusterWarning):
        # Filters that were set with SciPy's class must catch ours too.
        undo.callback(setattr, warning, "__bases__", warning.__bases__)
        warning.__bases__ = (hierarchy.ClusterWarning,)
    vars(hierarchy).update(ours)
    return undo
