import copy
import pickle
import weakref

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster import hierarchy

import fastclust
from fastclust.reference.strategies import random_tree, trees
from tests.tree.strategies import chain


def describe(node):
    children = [child and child.get_id() for child in (node.get_left(), node.get_right())]
    return node.get_id(), node.get_count(), node.dist, node.is_leaf(), children


@given(trees())
def test_nodes_are_scipys(Z):
    (root, ours), (_, theirs) = fastclust.to_tree(Z, rd=True), hierarchy.to_tree(Z, rd=True)
    assert root is ours[-1]
    assert describe(fastclust.to_tree(Z)) == describe(root)
    for a, b in zip(ours, theirs, strict=True):
        assert describe(a) == describe(b)
        assert a.pre_order() == b.pre_order()
        assert a.pre_order(describe) == b.pre_order(describe)
        assert (a < root, a > root, a == root) == (b < theirs[-1], b > theirs[-1], b == theirs[-1])


def comb(n, tooth):
    """A chain of random trees."""
    rng, Z = np.random.default_rng(0), chain(n)
    for first in range(tooth, n - tooth, tooth):
        part = random_tree(rng, tooth)[:, :2]
        ids = np.where(part < tooth, part + first, part - tooth + n + first - 1)
        Z[first - 1 : first + tooth - 2, :2] = ids
        Z[first + tooth - 2, :2] = n + first + tooth - 3, n + first - 2
    return Z


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
@pytest.mark.parametrize("Z", [chain(10_000), chain(4097)[:, [1, 0, 2, 3]], comb(10_000, 7)])
def test_deep_trees_are_copied_whole(clone, Z):
    root, nodes = fastclust.to_tree(Z, rd=True)
    nodes[0].note = "mine"
    new_root, new_nodes = clone((root, nodes))
    assert new_root is new_nodes[-1] and new_root is not root
    assert new_nodes[0].note == "mine"
    assert list(map(describe, new_nodes)) == list(map(describe, nodes))
    assert all(node.left is new_nodes[node.left.id] for node in new_nodes[len(Z) + 1 :])


def test_a_pickle_grows_about_linearly():
    small, large = (len(pickle.dumps(fastclust.to_tree(chain(n), True)[1])) for n in (500, 5000))
    assert large < 15 * small


def test_a_shallow_copy_shares_its_children():
    root = fastclust.to_tree(chain(5))
    assert copy.copy(root).left is root.left


def test_a_very_deep_tree_is_walked_and_freed():
    root, nodes = fastclust.to_tree(chain(200_000), rd=True)
    assert root.pre_order() == list(range(200_000))
    deepest = weakref.ref(nodes[0])
    del nodes, root
    assert deepest() is None


@pytest.mark.parametrize("library", [fastclust, hierarchy])
def test_bad_nodes(library):
    Node = library.ClusterNode
    for options in ({"id": -1}, {"dist": -1}, {"count": 0}, {"left": Node(1)}):
        with pytest.raises(ValueError):
            Node(**{"id": 0, **options})
    with pytest.raises(ValueError, match="Can't compare"):
        sorted([Node(0), 1])


elements = st.sampled_from([*range(12), "a", None, (1, 2)])


@given(st.lists(elements), st.lists(st.tuples(elements, elements), min_size=10))
def test_disjoint_set_is_scipys(initial, pairs):
    def history(sets):
        for x, y in pairs:
            yield x in sets
            sets.add(x)
            sets.add(y)
            yield sets.subset(x), sets.subset_size(x), sets.connected(x, y), sets.merge(x, y)
            yield len(sets), sets.n_subsets, sets.subsets(), [(z, sets[z]) for z in sets]

    ours, theirs = fastclust.DisjointSet(initial), hierarchy.DisjointSet(initial)
    assert list(history(ours)) == list(history(theirs))
