"""SciPy's `DisjointSet`, for any hashable elements."""

from collections.abc import Hashable, Iterable, Iterator


class DisjointSet[T: Hashable]:
    """Elements in subsets that can be merged, each subset named by one of them, its root.

    Parameters
    ----------
    elements : iterable of hashable, optional
        Each starts in a subset of its own.

    Attributes
    ----------
    n_subsets : int
        The number of subsets.

    Examples
    --------
    >>> sets = DisjointSet("abc")
    >>> sets.merge("c", "b")
    True
    >>> sets["c"], sets.n_subsets
    ('b', 2)
    """

    def __init__(self, elements: Iterable[T] | None = None) -> None:
        # Elements are numbered as they arrive. A merge relabels the smaller subset, which costs
        # O(log n) for each element in all, and makes every query a look-up.
        self._elements = list(dict.fromkeys(() if elements is None else elements))
        self.n_subsets = len(self._elements)
        self._root = dict(zip(self._elements, range(self.n_subsets)))
        self._members: dict[int, list[T]] = {}  # by root; subsets of one are left out

    def __iter__(self) -> Iterator[T]:
        """The elements, in the order in which they were added."""
        return iter(self._root)

    def __len__(self) -> int:
        return len(self._root)

    def __contains__(self, x: Hashable) -> bool:
        return x in self._root

    def __getitem__(self, x: T) -> T:
        """The root of the subset that holds `x`."""
        return self._elements[self._root[x]]

    def add(self, x: T) -> None:
        """Put `x` in a subset of its own, unless it is present already.

        Parameters
        ----------
        x : hashable
            The element to add.

        Examples
        --------
        >>> sets = DisjointSet("abc")
        >>> sets.add("d")
        >>> sets.n_subsets
        4
        """
        if x not in self._root:
            self._root[x] = len(self._elements)
            self._elements.append(x)
            self.n_subsets += 1

    def merge(self, x: T, y: T) -> bool:
        """Join the subsets of `x` and `y`.

        The larger subset keeps its root; of two equal ones, the root that was added first stays.

        Parameters
        ----------
        x, y : hashable
            Two elements. One that was never added raises KeyError.

        Returns
        -------
        bool
            Whether the two were in separate subsets.

        Examples
        --------
        >>> sets = DisjointSet("abc")
        >>> sets.merge("a", "c"), sets.merge("c", "a")
        (True, False)
        """
        root, members = self._root, self._members
        kept, lost = root[x], root[y]
        if kept == lost:
            return False
        staying = members.pop(kept, None) or [self._elements[kept]]
        moving = members.pop(lost, None) or [self._elements[lost]]
        if (len(moving), kept) > (len(staying), lost):
            kept, staying, moving = lost, moving, staying
        for element in moving:
            root[element] = kept
        staying += moving
        members[kept] = staying
        self.n_subsets -= 1
        return True

    def connected(self, x: T, y: T) -> bool:
        """Whether `x` and `y` are in one subset.

        Parameters
        ----------
        x, y : hashable
            Two elements. One that was never added raises KeyError.

        Returns
        -------
        bool
            True if they have the same root.

        Examples
        --------
        >>> sets = DisjointSet("abc")
        >>> sets.merge("a", "c")
        True
        >>> sets.connected("a", "c"), sets.connected("a", "b")
        (True, False)
        """
        return self._root[x] == self._root[y]

    def subset(self, x: T) -> set[T]:
        """The subset that holds `x`.

        Parameters
        ----------
        x : hashable
            An element. One that was never added raises KeyError.

        Returns
        -------
        set
            A copy, which later merges do not change.

        Examples
        --------
        >>> sets = DisjointSet("abc")
        >>> sets.merge("a", "c")
        True
        >>> sorted(sets.subset("c"))
        ['a', 'c']
        """
        return set(self._members.get(self._root[x]) or (self[x],))

    def subset_size(self, x: T) -> int:
        """The size of the subset that holds `x`, without building it.

        Parameters
        ----------
        x : hashable
            An element. One that was never added raises KeyError.

        Returns
        -------
        int
            The number of elements, `x` included.

        Examples
        --------
        >>> sets = DisjointSet("abc")
        >>> sets.merge("a", "c")
        True
        >>> sets.subset_size("c")
        2
        """
        return len(self._members.get(self._root[x], (x,)))

    def subsets(self) -> list[set[T]]:
        """All subsets, in the order of their earliest elements.

        Returns
        -------
        list of set
            A copy of each subset.

        Examples
        --------
        >>> sets = DisjointSet("abc")
        >>> sets.merge("a", "c")
        True
        >>> [sorted(subset) for subset in sets.subsets()]
        [['a', 'c'], ['b']]
        """
        members, elements = self._members, self._elements
        roots = dict.fromkeys(self._root.values())
        return [set(members[root]) if root in members else {elements[root]} for root in roots]
