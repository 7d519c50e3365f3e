import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

import fastclust


@given(st.lists(st.tuples(st.integers(-1, 3), st.sampled_from("abc")), min_size=5))
def test_definitions(pairs):
    labels, groups = map(np.array, zip(*pairs))
    found, table = fastclust.compare_groups(labels, groups), pd.crosstab(labels, groups)
    pd.testing.assert_frame_equal(found.to_frame(), table, check_names=False)
    assert found.adjusted_rand == pytest.approx(metrics.adjusted_rand_score(labels, groups))
    expected = metrics.fowlkes_mallows_score(labels, groups)
    assert np.nan_to_num(found.fowlkes_mallows) == pytest.approx(expected)
    usual = table.idxmax(axis=1)[labels].to_numpy()
    np.testing.assert_array_equal(found.misplaced, np.flatnonzero(usual != groups))


def test_series_are_matched_by_name():
    labels = pd.Series([1, 1, 1, 2], list("wxyz"))
    found = fastclust.compare_groups(labels, pd.Series(["<b>", 7, "<b>", 7], list("zywx")))
    assert [found.row_names[row] for row in found.misplaced] == ["w"]
    assert "1 of 4 rows misplaced" in repr(found) and "<b>" not in found._repr_html_()


@pytest.mark.parametrize(("groups", "cause"), [(["a"], "differ in size"), (["a", None], "missing")])
def test_bad_input(groups, cause):
    with pytest.raises(ValueError, match=cause):
        fastclust.compare_groups([1, 2], groups)


def test_row_numbers_that_could_follow_either_order():
    shuffled, fresh = pd.Series(list("xyxy"), [0, 2, 1, 3]), pd.Series([1, 2, 1, 2])
    for pair in (fresh, shuffled), (shuffled, fresh):
        with pytest.raises(ValueError, match="either order"):
            fastclust.compare_groups(*pair)


def test_categories_keep_their_order():
    doses = pd.Series(pd.Categorical(["high", "low", "low"], ["low", "high"]))
    assert fastclust.compare_groups([1, 2, 2], doses).table.tolist() == [[0, 1], [2, 0]]
