from io import StringIO

import numpy as np
import pytest
from Bio import Phylo
from hypothesis import given

import fastclust
from fastclust.reference.strategies import trees
from tests.tree import naive
from tests.tree.strategies import chain, points


def parse(text):
    return Phylo.read(StringIO(text), "newick")


@given(trees())
def test_newick_reads_back_exactly(Z):
    n, below = len(Z) + 1, naive.members(Z)
    height = [0.0] * n + Z[:, 2].tolist()
    expected = {tuple(below[-1]): None}
    for row, pair in enumerate(naive.children(Z)):
        expected |= {tuple(below[child]): height[n + row] - height[child] for child in pair}
    assert expected == {
        tuple(int(leaf.name) for leaf in clade.get_terminals()): clade.branch_length
        for clade in parse(fastclust.to_newick(Z)).find_clades()
    }


def test_newick_reversal_is_a_negative_branch():
    assert fastclust.to_newick([[0, 1, 2, 2], [3, 2, 1.5, 3]]) == "((0:2.0,1:2.0):-0.5,2:1.5);"


def test_newick_labels_stay_text():
    labels = ["a b", "it's", "(x,y):1;", "[note]", "under_score", 'say "hi"', "東京", "1e5", 7]
    leaves = parse(fastclust.to_newick(chain(9), labels)).get_terminals()
    assert [leaf.name for leaf in leaves] == list(map(str, labels))


def test_newick_refuses_what_it_cannot_write():
    with pytest.raises(ValueError, match="3 leaves, but there are 2 labels"):
        fastclust.to_newick(chain(3), "ab")
    with pytest.raises(ValueError, match="infinite height in row 0"):
        fastclust.to_newick([[0, 1, np.inf, 2]])


def test_hclust_parts():
    merge, height, order = fastclust.to_hclust(fastclust.single(points(0, 7, 1, 3)))
    assert merge.tolist() == [[-1, -3], [-4, 1], [-2, 2]]
    assert height.tolist() == [1, 2, 4]
    assert order.tolist() == [2, 4, 1, 3]


@given(trees())
def test_hclust_order_walks_its_merges(Z):
    parts = fastclust.to_hclust(Z)

    def walk(entry):
        return [-entry] if entry < 0 else [x for e in parts.merge[entry - 1] for x in walk(e)]

    assert parts.order.tolist() == walk(len(Z)) == [leaf + 1 for leaf in naive.members(Z)[-1]]
    assert parts.height.tolist() == Z[:, 2].tolist()
