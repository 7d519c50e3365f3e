"""Gaps, mixed columns, weights, places and vectors, from a file."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import zscore

import fastclust
from fastclust.reference.strategies import make
from tests.kinds.test_incomplete import with_gaps
from tests.kinds.test_metrics import mixed_frames, places


def tree(run, folder, line):
    result = run(f"cluster {line} --linkage Z.npy")
    return np.load(folder / "Z.npy"), result.stderr


def named(values):
    frame = pd.DataFrame(values).add_prefix("v")
    return frame.set_axis(pd.Index([f"row {i}" for i in range(len(frame))], name="name"))


def test_gaps(run, fail, folder):
    X = with_gaps(make("blobs", 30, 7), 0.1)
    named(X).to_csv(folder / "x.csv")
    assert "--missing pairwise" in fail("cluster x.csv")
    Z, said = tree(run, folder, "x.csv --missing pairwise")
    expected = fastclust.linkage(zscore(X, ddof=1, nan_policy="omit"), "ward", missing="pairwise")
    np.testing.assert_allclose(Z, expected)
    assert f"out {np.isnan(X).sum()} missing values" in said and "untested" in said
    assert "average" in run("compare x.csv --missing pairwise").stdout
    for line in "pca x.csv", "cluster x.csv --pca":
        assert "needs a full table" in fail(f"{line} --missing pairwise")


def test_rows_with_nothing_in_common_are_named(fail, folder):
    (folder / "x.csv").write_text("name,a,b\nAnn,1.5,\nBo,,2.5\nCy,3.1,4.2\nDi,0.2,7.5\n")
    assert "Rows Ann and Bo have too little in common" in fail("cluster x.csv --missing pairwise")


def test_gower(run, fail, folder):
    frame = mixed_frames()[1].set_axis(named(np.zeros((14, 1))).index)
    frame.to_parquet(folder / "x.parquet")
    frame.to_csv(folder / "x.csv")
    unordered = frame.assign(grade=frame["grade"].cat.as_unordered())
    for file, table in ("x.parquet", frame), ("x.csv", unordered):
        Z, said = tree(run, folder, f"{file} --metric gower --method average")
        np.testing.assert_allclose(Z, fastclust.linkage(table, "average", "gower"))
        assert "Taken as categories: smoker, site, grade." in said
    assert "holds categories" in fail(
        "cluster x.csv --metric gower --method average --missing median"
    )
    assert "--metric gower" in fail("cluster x.csv --metric gower --method average --pca")


def test_weights(run, fail, folder):
    X, counts = make("blobs", 20, 3), np.arange(20) % 3 + 1
    named(X).assign(count=counts).to_csv(folder / "x.csv")
    named(X.repeat(counts, axis=0)).to_csv(folder / "repeated.csv")
    Z, said = tree(run, folder, "x.csv --weight count -k 3")
    np.testing.assert_allclose(Z[:, 2], tree(run, folder, "repeated.csv -k 3")[0][-19:, 2])
    assert "as the weights: count" in said
    cut = f"cluster x.csv --weight Count --height {Z[-3, 2] * 1.001}"
    assert run(cut).stdout == run("cluster x.csv --weight count -k 3").stdout
    assert "give -k or --height" in fail("cluster x.csv --weight count")
    named(X).assign(count=counts - 1).to_csv(folder / "x.csv")
    assert "row row 0 has 0" in fail("cluster x.csv --weight count -k 3")


def test_places(run, fail, folder):
    X, line = places(25), "x.csv --metric haversine --method single"
    named(X).to_csv(folder / "x.csv")
    np.testing.assert_allclose(
        tree(run, folder, line)[0], fastclust.linkage(X, "single", "haversine")
    )
    assert "as they are" in fail(f"cluster {line} --scale")
    named(np.degrees(X)).to_csv(folder / "x.csv")
    assert "not in radians" in fail(f"cluster {line}")


@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_a_column_of_vectors(run, fail, folder, kind):
    X = make("blobs", 25, 6).astype(kind)
    frame = pd.DataFrame({"text": [f"text {i}" for i in range(25)], "vector": list(X)})
    frame.to_parquet(folder / "x.parquet")
    np.testing.assert_allclose(tree(run, folder, "x.parquet --no-scale")[0], fastclust.ward(X))
    frame.assign(stars=X[:, 0] ** 2).to_parquet(folder / "x.parquet")
    assert "--columns vector" in fail("cluster x.parquet")
    Z = tree(run, folder, "x.parquet --no-scale --columns vector")[0]
    np.testing.assert_allclose(Z, fastclust.ward(X))
    assert "1 column: stars" in run("cluster x.parquet --exclude vector").stderr


@pytest.mark.parametrize("other", ["Né", "né.", "ne\u0301"])
def test_categories_that_may_be_one_are_named(run, fail, folder, other):
    places = ["né", "sud", "né", other, "sud", "sud"]
    frame = named(np.arange(6.0)[:, None] ** 1.5).assign(place=places)
    frame.to_csv(folder / "x.csv")
    line = "x.csv --metric gower --method average"
    assert f'both "né" and "{other}"' in fail(f"cluster {line}")
    Z = tree(run, folder, f"{line} --keep spellings")[0]
    np.testing.assert_allclose(Z, fastclust.linkage(frame, "average", "gower"))


@pytest.mark.parametrize(
    ("names", "option"),
    [("lon lat", ""), ("lon lat", "--columns lon,lat"), ("x y", "--columns y,x")],
)
def test_longitude_first(run, folder, names, option):
    X = make("gaussian", 12, 2) / 3
    named(X).set_axis(names.split(), axis=1).to_csv(folder / "x.csv")
    Z = tree(run, folder, f"x.csv --metric haversine --method average {option}")[0]
    np.testing.assert_allclose(Z, fastclust.linkage(X[:, ::-1], "average", "haversine"))


def test_dates_are_no_categories(run, folder):
    frame = named(make("gaussian", 12, 2))
    frame.assign(when=pd.to_datetime(["2020-01-05", "2021-03-04"] * 6)).to_parquet(folder / "x.pq")
    Z = tree(run, folder, "x.pq --metric gower --method average")[0]
    np.testing.assert_allclose(Z, fastclust.linkage(frame, "average", "gower"))


def test_a_missing_vector_is_a_row_of_gaps(run, folder):
    X = make("gaussian", 12, 3)
    pd.DataFrame({"vector": [*X[:5], None, *X[5:]]}).to_parquet(folder / "x.pq")
    Z = tree(run, folder, "x.pq --missing drop --no-scale")[0]
    np.testing.assert_allclose(Z, fastclust.ward(X))
