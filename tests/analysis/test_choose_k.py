import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster import hierarchy
from scipy.spatial.distance import braycurtis, pdist, squareform

import fastclust as fc
from tests.analysis import naive

CRITERIA = "elbow", "silhouette", "gap"
LINKAGES = "single", "complete", "average", "weighted", "centroid", "median", "ward"
NOISE = np.random.default_rng(0).random((40, 3))
BLOBS, LABELS = naive.blobs(3, 12)


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("method", [*LINKAGES, "ward.D", "diana", "kmeans"])
def test_finds_three_clear_clusters(criterion, method):
    found = fc.choose_k(BLOBS, criterion, method=method, k_max=7, n_refs=10, rule="max", rng=0)
    assert found.k == 3
    assert_array_equal(found.labels, LABELS + 1)
    assert found.ks.tolist() == list(range(2 if criterion == "silhouette" else 1, 8))


@pytest.mark.parametrize("method", [*LINKAGES, "diana"])
@pytest.mark.parametrize("metric", ["euclidean", "cityblock"])
def test_curves_match_each_cut(method, metric):
    d = pdist(NOISE, metric)
    Z = fc.diana(d) if method == "diana" else hierarchy.linkage(d, method)
    cuts, options = [fc.cutree(Z, k) for k in range(1, 11)], {"method": method, "metric": metric}
    sums = fc.choose_k(NOISE, "elbow", **options).scores
    assert_allclose(sums, [naive.within(squareform(d), labels, 2) for labels in cuts])
    assert_allclose(fc.choose_k(d, "elbow", Z=Z).scores, sums)
    if metric == "euclidean":
        assert_allclose(sums, [naive.wss(NOISE, labels) for labels in cuts])
    widths = [naive.silhouette(squareform(d), labels)[0].mean() for labels in cuts[1:]]
    assert_allclose(fc.choose_k(NOISE, "silhouette", **options).scores, widths)
    assert_allclose(fc.choose_k(d, "silhouette", method=method).scores, widths)
    assert_allclose(fc.choose_k(d, "silhouette", Z=Z).scores, widths)
    for power in (1, 2):
        found = fc.choose_k(NOISE, "gap", power=power, n_refs=2, rng=0, **options)
        expected = [naive.within(squareform(d), labels, power) / 2 for labels in cuts]
        assert_allclose(found.log_w, np.log(expected))


def test_silhouettes_of_partitions_that_are_not_nested():
    found = fc.choose_k(NOISE, "silhouette", method="kmeans", rng=0)
    assert found.scores.max() == pytest.approx(fc.silhouette(NOISE, found.labels).mean)


@pytest.mark.parametrize(
    ("X", "k"),
    [
        (NOISE, 1),
        (BLOBS[:24], 2),
        (BLOBS + 40 * (LABELS == 0)[:, None] * [1, 0, 0], 3),
    ],
)
def test_the_gap_stops_within_one_standard_error_by_default(X, k):
    found = fc.choose_k(X, "gap", rng=0)
    gap, errors = found.scores, found.errors
    assert_allclose(gap, found.expected_log_w - found.log_w)
    assert found.k == next(j for j in range(1, 10) if gap[j - 1] >= gap[j] - errors[j]) == k


@pytest.mark.parametrize("metric", ["euclidean", "cityblock"])
def test_the_reference_box_lies_on_the_principal_axes(metric):
    """Uniform points on a diagonal have one cluster only against a box along that diagonal."""
    X = np.linspace(0, 1, 60)[:, None] * [1, 1, 1] + 5
    options = {"method": "complete", "metric": metric, "k_max": 4, "rng": 0}
    assert np.abs(fc.choose_k(X, "gap", **options).scores).max() < 0.5
    # The gap at k = 1 depends on the metric, so the rise is measured from there.
    gaps = fc.choose_k(X, "gap", reference="box", **options).scores
    assert gaps[-1] - gaps[0] > 1.5


@pytest.mark.parametrize("k", [4, 6, 8])
def test_the_gap_goes_on_to_clusters_that_are_equally_far_apart(k):
    X = naive.blobs(k, 12)[0] - 10 * np.repeat(np.eye(k), 12, axis=0)
    assert fc.choose_k(X, "gap", rng=0).k == k
    assert fc.choose_k(X, "gap", rule="one_se", rng=0).k == 1


@pytest.mark.parametrize("seed", [1, 3, 7])
def test_the_tail_of_skewed_noise_is_no_reason_to_go_on(seed):
    X = np.random.default_rng(seed).lognormal(size=(100, 4))
    assert fc.choose_k(X, "gap", method="average", rng=0).k == 1


@pytest.mark.parametrize("criterion", CRITERIA)
def test_every_criterion_measures_in_the_metric(criterion):
    """Cosine distance ignores the rows' lengths, which here swamp any Euclidean sum of squares."""
    X = BLOBS * np.random.default_rng(0).lognormal(0, 2, (len(BLOBS), 1))
    assert fc.choose_k(X, criterion, method="average", metric="cosine", rng=0).k == 3


def test_a_function_of_amounts_gets_no_negative_reference():
    def strict(u, v):
        assert min(u.min(), v.min()) >= 0
        return braycurtis(u, v)

    counts = np.abs(BLOBS).round()
    assert fc.choose_k(counts, "gap", method="average", metric=strict, n_refs=5, rng=0).k == 3


@pytest.mark.parametrize("method", ["ward", "kmeans"])
def test_gap_is_independent_of_workers(method):
    options = {"method": method, "k_max": 4, "n_refs": 6, "rng": 1}
    one, three = (fc.choose_k(NOISE, "gap", workers=w, **options).scores for w in (1, 3))
    assert_array_equal(one, three)


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("scale", [1e-200, 1e150])
def test_units_do_not_matter(criterion, scale):
    assert fc.choose_k(BLOBS * scale, criterion, n_refs=10, rule="max", rng=0).k == 3


@pytest.mark.parametrize("method", ["ward", "diana", "kmeans"])
@pytest.mark.parametrize("criterion", ["elbow", "silhouette"])
def test_three_distinct_rows(method, criterion):
    assert fc.choose_k(np.repeat(np.eye(3), 5, axis=0), criterion, method=method, rng=0).k == 3


@pytest.mark.parametrize("criterion", CRITERIA)
def test_k_stays_below_the_number_of_rows(criterion):
    found = fc.choose_k(NOISE[:3], criterion, rng=0)
    assert found.ks[-1] == 2 and np.isfinite(found.scores).all()


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        (NOISE, {"criterion": "best"}, "criterion must be one of"),
        (NOISE, {"method": "pam"}, "method must be one of .*diana, kmeans"),
        (NOISE, {"rule": "min"}, "rule must be one of"),
        (NOISE, {"reference": "ball"}, "reference must be one of"),
        (NOISE, {"power": 3}, "power must be one of"),
        (NOISE, {"k_max": 1}, "k_max must be at least 2"),
        (NOISE, {"n_refs": 1}, "n_refs must be at least 2"),
        (NOISE, {"Z": [[0, 1, 1, 2]]}, "2 leaves, but the data has 40 rows"),
        (NOISE, {"Z": [[0, 1, 1, 2]], "method": "kmeans"}, "builds no tree"),
        (NOISE, {"metric": "braycurtis"}, 'braycurtis.*"silhouette" or the "elbow"'),
        (NOISE, {"metric": "js", "reference": "box"}, "jensenshannon"),
        (NOISE, {"metric": braycurtis}, "counts, shares or presences"),
        (NOISE, {"metric": "cosine", "method": "kmeans"}, "Euclidean distance only"),
        (NOISE[:2], {}, "at least 3 rows"),
        ([[0], [1], [np.nan]], {}, "row 2, column 0"),
        (np.ones((9, 2)), {"criterion": "elbow"}, "All rows of X are the same"),
        (np.zeros(6), {"criterion": "silhouette"}, "All rows of X are the same"),
        (pdist(NOISE), {}, "need observations"),
        (pdist(NOISE), {"criterion": "silhouette", "method": "kmeans"}, "need observations"),
    ],
)
def test_bad_input(X, options, message):
    with pytest.raises(ValueError, match=message):
        fc.choose_k(X, **{"criterion": "gap", **options})
