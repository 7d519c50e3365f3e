"""A tree as linked objects: `to_tree` and `ClusterNode`."""

from collections.abc import Callable
from typing import Any, Literal, overload

from numpy.typing import ArrayLike

from .tree import as_tree


class ClusterNode:
    """A leaf, or the merge of two clusters. Nodes compare by `dist`.

    Trees of any depth can be pickled and copied.

    Parameters
    ----------
    id : int
        The node's number in the linkage matrix.
    left, right : ClusterNode, optional
        Both children, or neither.
    dist : float
        The height of the merge.
    count : int
        The number of observations in a leaf. A merge adds up its children's.

    Attributes
    ----------
    id, left, right, dist
        As given.
    count : int
        The number of observations below this node.

    Examples
    --------
    >>> ClusterNode(2, ClusterNode(0), ClusterNode(1), dist=1.5)
    ClusterNode(id=2, dist=1.5, count=2)
    """

    def __init__(
        self,
        id: int,
        left: ClusterNode | None = None,
        right: ClusterNode | None = None,
        dist: float = 0.0,
        count: int = 1,
    ) -> None:
        if id < 0:
            raise ValueError(f"The id must be non-negative, not {id}.")
        if dist < 0:
            raise ValueError(f"The distance must be non-negative, not {dist}.")
        if (left is None) != (right is None):
            raise ValueError("Only full or proper binary trees are permitted: give both children.")
        if count < 1:
            raise ValueError(f"A cluster must contain at least one observation, not {count}.")
        self.id, self.left, self.right, self.dist = id, left, right, dist
        self.count: int = count if left is None or right is None else left.count + right.count

    def __lt__(self, node: ClusterNode) -> bool:
        return self.dist < _height_of(node)

    def __gt__(self, node: ClusterNode) -> bool:
        return self.dist > _height_of(node)

    def __eq__(self, node: object) -> bool:
        return self.dist == _height_of(node)

    def __repr__(self) -> str:
        return f"ClusterNode(id={self.id}, dist={self.dist}, count={self.count})"

    def __getstate__(self) -> tuple[list[ClusterNode], dict[str, Any]]:
        return _stepping_stones(self), self.__dict__

    def __setstate__(self, state: tuple[list[ClusterNode], dict[str, Any]]) -> None:
        self.__dict__.update(state[1])

    def get_id(self) -> int:
        """The node's number in the linkage matrix.

        Returns
        -------
        int
            Below n for an observation; n + i for the merge in row i.

        Examples
        --------
        >>> root = to_tree([[1, 2, 1, 2], [0, 3, 4, 3]])
        >>> root.get_id()
        4
        """
        return self.id

    def get_count(self) -> int:
        """The number of observations below this node.

        Returns
        -------
        int
            The attribute `count`.

        Examples
        --------
        >>> root = to_tree([[1, 2, 1, 2], [0, 3, 4, 3]])
        >>> root.get_count()
        3
        """
        return self.count

    def get_left(self) -> ClusterNode | None:
        """The left child.

        Returns
        -------
        ClusterNode or None
            None for a leaf.

        Examples
        --------
        >>> root = to_tree([[1, 2, 1, 2], [0, 3, 4, 3]])
        >>> root.get_left()
        ClusterNode(id=0, dist=0.0, count=1)
        """
        return self.left

    def get_right(self) -> ClusterNode | None:
        """The right child.

        Returns
        -------
        ClusterNode or None
            None for a leaf.

        Examples
        --------
        >>> root = to_tree([[1, 2, 1, 2], [0, 3, 4, 3]])
        >>> root.get_right()
        ClusterNode(id=3, dist=1.0, count=2)
        """
        return self.right

    def is_leaf(self) -> bool:
        """Whether this node has no children.

        Returns
        -------
        bool
            True for an observation, False for a merge.

        Examples
        --------
        >>> root = to_tree([[1, 2, 1, 2], [0, 3, 4, 3]])
        >>> root.is_leaf(), root.left.is_leaf()
        (False, True)
        """
        return self.left is None

    @overload
    def pre_order(self) -> list[int]: ...
    @overload
    def pre_order[T](self, func: Callable[[ClusterNode], T]) -> list[T]: ...
    def pre_order[T](
        self, func: Callable[[ClusterNode], Any] = lambda x: x.id
    ) -> list[int] | list[T]:
        """Visit the leaves below this node, from left to right.

        Parameters
        ----------
        func : callable, optional
            Called with each leaf. By default it gives the leaf's id.

        Returns
        -------
        list
            What `func` returned for each leaf.

        Examples
        --------
        >>> root = to_tree([[1, 2, 1, 2], [0, 3, 4, 3]])
        >>> root.pre_order()
        [0, 1, 2]
        >>> root.pre_order(lambda leaf: "abc"[leaf.id])
        ['a', 'b', 'c']
        """
        results, pending = [], [self]
        while pending:
            node = pending.pop()
            while node.left is not None and node.right is not None:
                pending.append(node.right)
                node = node.left
            results.append(func(node))
        return results


def _height_of(node: object) -> float:
    if not isinstance(node, ClusterNode):
        raise ValueError(f"Can't compare ClusterNode to type {type(node)}")
    return node.dist


def _stepping_stones(node: ClusterNode) -> list[ClusterNode]:
    """Descendants to save before a node's children, deepest first, so that pickle nests little.

    Pickle and deepcopy recurse, but stop at what they have seen. Only the path through the larger
    children can be long. As in a skip list, each step down it has a level, the highest bit of
    `count` that it changes, and a node lists the path as far as the first step of a higher level.
    That is O(log n) nodes on average. Flattening each subtree instead would be quadratic for the
    list from `to_tree(Z, rd=True)`, and its nodes would come back as separate trees.
    """
    path: list[ClusterNode] = []
    level = 0
    while node.left is not None and node.right is not None:
        larger = node.left if node.left.count > node.right.count else node.right
        step = (int(node.count) ^ int(larger.count)).bit_length()
        if path and step > level:
            break
        level = max(level, step)
        path.append(node := larger)
    return path[::-1]


@overload
def to_tree(Z: ArrayLike, rd: Literal[False] = False) -> ClusterNode: ...
@overload
def to_tree(Z: ArrayLike, rd: Literal[True]) -> tuple[ClusterNode, list[ClusterNode]]: ...
@overload
def to_tree(Z: ArrayLike, rd: bool) -> ClusterNode | tuple[ClusterNode, list[ClusterNode]]: ...
def to_tree(Z: ArrayLike, rd: bool = False) -> ClusterNode | tuple[ClusterNode, list[ClusterNode]]:
    """Turn a linkage matrix into linked `ClusterNode` objects.

    Parameters
    ----------
    Z : array-like of shape (n - 1, 4)
        A linkage matrix.
    rd : bool
        Also return the list of all nodes.

    Returns
    -------
    root : ClusterNode
        The last merge.
    nodes : list of ClusterNode
        All 2n - 1 nodes, by id. Only if `rd` is true.

    Examples
    --------
    >>> to_tree([[1, 2, 1, 2], [3, 0, 4, 3]]).pre_order()
    [1, 2, 0]
    """
    tree = as_tree(Z)
    nodes = list(map(ClusterNode, range(tree.n)))
    for left, right, height in zip(tree.left.tolist(), tree.right.tolist(), tree.height.tolist()):
        nodes.append(ClusterNode(len(nodes), nodes[left], nodes[right], height))
    return (nodes[-1], nodes) if rd else nodes[-1]
