"""Files that compare items with each other, and the sample files, through the commands."""

import gzip
import io
import itertools
import re
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from fastclust.cli.tables.distances import load_distances
from fastclust.cli.tables.load import load_table
from fastclust.cli.tables.reading import Reading

INPUTS = Path(__file__).parent / "inputs"
SIMILAR = pd.read_csv(INPUTS / "similarities.csv")
NAMES = list(SIMILAR.columns)
NUMBERS = ["17", "4", "250", "31", "8", "99", "12", "60"]
D = (1 - SIMILAR.to_numpy()).round(4)
ONE_WAY = list(itertools.combinations(range(8), 2))
BOTH_WAYS = list(itertools.permutations(range(8), 2))
SELF = [(i, i) for i in range(8)]


@pytest.fixture
def file(tmp_path):
    def write(text, **options):
        (tmp_path / "d.txt").write_text(text)
        return Reading(tmp_path / "d.txt", **options)

    return write


def assert_distances(data, names=NAMES, expected=D):
    found = data.names.to_pylist()
    assert sorted(found) == sorted(names)
    order = [found.index(name) for name in names]
    np.testing.assert_allclose(data.values[np.ix_(order, order)], expected, atol=1e-12)


def assert_points_to(option, how):
    with pytest.raises(ValueError, match=f"[Uu]se fastclust cluster {option}.*--observations"):
        load_table(how)


def listed(pairs=ONE_WAY, header="a,b,value\n", names=NAMES, values=D, form="{},{},{}\n"):
    return header + "".join(form.format(names[i], names[j], values[i, j]) for i, j in pairs)


@pytest.mark.parametrize("ending", ["", ".gz"])
@pytest.mark.parametrize(
    "name", ["aligned.txt", "double-tabs.tsv", "long-preamble.tsv", "class-column.csv"]
)
def test_untidy_samples_give_the_clean_tree(run, name, ending):
    content = (INPUTS / name).read_bytes()
    Path(name + ending).write_bytes(gzip.compress(content) if ending else content)
    clean = run(f"cluster '{INPUTS}/clean.tsv' -k 2 --newick clean.nwk")
    assert run(f"cluster {name}{ending} -k 2 --newick t.nwk").stdout == clean.stdout
    assert Path("t.nwk").read_text() == Path("clean.nwk").read_text()


def test_a_cut_gzip_file_is_named(fail):
    Path("t.tsv.gz").write_bytes(gzip.compress((INPUTS / "clean.tsv").read_bytes())[:-20])
    assert "t.tsv.gz cannot be read" in fail("cluster t.tsv.gz")


def test_the_positions_sample():
    assert load_table(Reading(INPUTS / "positions.tsv")).variables == list("abcde")


def test_skip_row_takes_ranges(run, fail):
    line = f"cluster '{INPUTS}/clean.tsv' -k 2 --skip-row"
    kept = pd.read_csv(io.StringIO(run(f"{line} 3-5 --skip-row 7,9").stdout))["name"]
    assert kept.tolist() == ["north_1", "north_3", "north_4"]
    assert "past the last row" in fail(f"{line} 3-9999")
    for wrong in ("5-3", "0", "x", "3-99999999999"):
        assert "range like 3-10" in fail(f"{line} {wrong}")


@pytest.mark.parametrize(
    "name",
    [
        *("pairs.csv", "pairs-both-ways.tsv", "similarities.csv"),
        *("square.phy", "square-tabs.phy", "triangle.phy"),
    ],
)
def test_pairwise_samples(run, fail, name):
    option = "--similarities" if name == "similarities.csv" else "--distances"
    for command in ("cluster", "compare", "pca", "report"):
        assert f"se fastclust cluster {option}" in fail(f"{command} '{INPUTS / name}'")
    result = run(f"cluster '{INPUTS / name}' {option} -k 2 --method average --linkage z.npy")
    assert result.stdout.split()[1:] == [f"{name},{1 + ('coast' in name)}" for name in NAMES]
    np.testing.assert_allclose(np.load("z.npy"), hierarchy.linkage(squareform(D), "average"))


@pytest.mark.parametrize("names", [NAMES, NUMBERS, [*NUMBERS[:6], "X", "NA"]])
@pytest.mark.parametrize("header", ["a,b,value\n", ""])
@pytest.mark.parametrize("pairs", [ONE_WAY, BOTH_WAYS, SELF + ONE_WAY, SELF + BOTH_WAYS])
@pytest.mark.parametrize("sep", [",", "  "])
def test_lists_of_pairs(file, pairs, header, names, sep):
    pairs = np.random.default_rng(0).permutation(pairs)
    how = file(listed(pairs, header, names).replace(",", sep))
    assert_distances(load_distances(how), names)
    assert_points_to("--distances", how)


def test_the_smallest_list_is_not_a_square(file):
    how = file("a,b,d\n1,2,0.5\n1,3,4\n2,3,2\n")
    assert load_distances(how).values.tolist() == [[0, 0.5, 4], [0.5, 0, 2], [4, 2, 0]]


def test_the_value_among_other_columns(file):
    how = file(listed(header="a,b,sites,distance,how\n", form="{},{},700,{},x\n"))
    assert_distances(load_distances(how))
    how = file(pd.read_csv(INPUTS / "pairs.csv").to_csv())
    assert_distances(load_distances(how))
    assert_points_to("--distances", how)
    for header, name in (("a,b,sites,value\n", "value"), ("", "column 4")):
        text = listed(header=header, form="{},{},700,{}\n")
        with pytest.raises(ValueError, match=r"several columns.*--columns"):
            load_distances(file(text))
        assert_distances(load_distances(file(text, columns=(name,))))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (listed(ONE_WAY[:8] + ONE_WAY[9:]), "coast_1 and coast_2 has no value.*lacks 1"),
        (listed().replace("0.1391", "NA"), "coast_1 and coast_2 has no value"),
        (listed() + "north_1,coast_1,0.9\n", "0.4702 in row 2, but 0.9 in row 30"),
        (listed() + "coast_1,north_1,0.9\n", "symmetric.*north_1.*coast_1"),
        (listed() + "coast_1,,0.9\n", "Row 30 lacks one of its two names"),
        (listed().replace("0.1391", "far"), '"far" is not a finite number'),
        (listed(header="a,b,similarity\n"), "Pass --similarities"),
        (listed(SELF + ONE_WAY, values=1 - D), "pass --similarities"),
    ],
)
def test_faulty_lists(fail, text, message):
    Path("d.csv").write_text(text)
    assert "list of pairs" in fail("cluster d.csv")
    assert re.search(message, fail("cluster d.csv --distances"))


def test_an_incomplete_list_with_a_column_of_text_is_still_one(file):
    assert_points_to("--distances", file(listed(ONE_WAY[:20], "", form="{0},{1},{2},{2}/9\n")))


def test_a_sparse_list_is_refused_without_its_square(file):
    ends = np.random.default_rng(0).integers(20_000, size=(50_000, 2))
    how = file("".join(f"g{i}\tg{j}\t0.5\n" for i, j in ends))
    assert_points_to("--distances", how)
    tracemalloc.start()
    with pytest.raises(ValueError, match="has no value"):
        load_distances(how)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6  # the square would take 3 GB


@pytest.mark.parametrize(
    "columns",
    [
        {"name": NAMES, "site": list("uuvvuuvv")},
        {"name": NAMES, "parent": NAMES[:4] * 2},
        {"site": list("uuuuvvvv"), "season": list("abcdabcd")},
        {"before": list("aabbabab"), "after": list("ababbaab")},
        {"name": NAMES, "born": list("aabbccdd"), "lives": list("bcacdabc")},
        {"x": np.repeat(range(4), 4), "y": np.tile(range(4), 4)},
    ],
)
def test_two_columns_of_names_or_integers_are_not_always_pairs(file, columns):
    frame = pd.DataFrame(columns).assign(z=lambda frame: np.sqrt(frame.index) + 0.5)
    data = load_table(file(frame.to_csv(index=False)))
    assert data.values[:, -1].tolist() == frame["z"].tolist()


@pytest.mark.parametrize("games", [BOTH_WAYS, BOTH_WAYS[::2] + BOTH_WAYS[1:20:2], ONE_WAY * 2])
def test_games_between_teams_are_observations(file, games):
    frame = pd.DataFrame([(NAMES[i], NAMES[j]) for i, j in games], columns=["home", "away"])
    frame[["goals", "shots", "cards"]] = np.random.default_rng(0).poisson(
        [2, 12, 0.3], (len(games), 3)
    )
    assert load_table(file(frame.to_csv(index=False))).variables == ["goals", "shots", "cards"]


def test_a_square_of_observations_is_no_matrix(file):
    frame = pd.DataFrame(np.random.default_rng(0).random((8, 8)).round(2), NAMES, list("abcdefgh"))
    for top in ("", "8\n"):
        assert load_table(file(top + frame.to_csv())).values.tolist() == frame.to_numpy().tolist()


OUTLINES = {
    "square": lambda i: slice(None),
    "lower": lambda i: slice(i),
    "lower with diagonal": lambda i: slice(i + 1),
    "upper": lambda i: slice(i + 1, None),
    "upper with diagonal": lambda i: slice(i, None),
}


def outlined(outline, names, sep, values=D, wrap=99):
    rows = [[*names[i : i + 1], *map(str, values[i, OUTLINES[outline](i)])] for i in range(8)]
    return "".join(
        sep.join(r[at : at + wrap]) + "\n" for r in rows for at in range(0, len(r), wrap)
    )


@pytest.mark.parametrize("outline", OUTLINES)
@pytest.mark.parametrize("names", [NAMES, NUMBERS, []])
@pytest.mark.parametrize("sep", ["\t", "  ", ","])
@pytest.mark.parametrize(("top", "wrap"), [("", 99), ("   8\n", 99), ("8\n", 4), ("8\n", 3)])
def test_squares_and_triangles(file, outline, names, sep, top, wrap):
    how = file(top + outlined(outline, names, sep, wrap=wrap))
    if names is NUMBERS and outline in ("lower", "upper") and not top:
        for load in (load_distances, load_table):
            with pytest.raises(ValueError, match=r"name or a value\. Put the number of items"):
                load(how)
        return
    assert_distances(load_distances(how), names or list("12345678"))
    assert_points_to("--distances", how)


@pytest.mark.parametrize("outline", OUTLINES)
def test_what_else_a_matrix_may_have(file, outline):
    spaced = [name.replace("_", " no") for name in NAMES]
    assert_distances(load_distances(file("8\n" + outlined(outline, spaced, " "))), spaced)
    with pytest.raises(ValueError, match="If they wrap, put the number of items"):
        load_distances(file(outlined(outline, NAMES, " ", wrap=4)))
    for top in ("# made today\n8\n", "\t".join(["", *NAMES]) + "\n"):
        assert_distances(load_distances(file(top + outlined(outline, NAMES, "\t"))))


def test_text_may_stand_on_either_side_of_a_square(file):
    frame = pd.DataFrame(D, columns=NAMES).assign(name=NAMES, note="seen")
    assert_distances(load_distances(how := file(frame.to_csv(index=False))))
    assert_points_to("--distances", how)


def test_an_uneven_square_is_not_taken_for_observations(file):
    assert_points_to("--distances", file("8\n" + outlined("square", NAMES, " ", D + np.tril(D))))


@pytest.mark.parametrize("text", ["4\na\nb 1\nc 2\nd 1 2 3\n", "4\na 0 1 2\nb 1 0 3\nc 2 3 0\n"])
def test_a_count_that_does_not_match_is_named(file, text):
    with pytest.raises(ValueError, match="Row 1 counts 4 items"):
        load_distances(file(text))


def test_a_triangle_of_integers_needs_its_count(file):
    with pytest.raises(ValueError, match="name or a value"):
        load_distances(file("7\n4 2\n9 5 6\n"))
    assert load_distances(file("3\n7\n4 2\n9 5 6\n")).names.to_pylist() == ["7", "4", "9"]
    assert load_distances(file("4\n7\n4 2\n9 5 6\n")).values[0].tolist() == [0, 7, 4, 9]


@pytest.mark.parametrize("top", [1, 100])
def test_similarities_in_every_shape(file, top):
    values = (top * (1 - D)).round(4)
    texts = [outlined(outline, NAMES, "\t", values) for outline in OUTLINES]
    texts += [listed(pairs, values=values) for pairs in (ONE_WAY, SELF + BOTH_WAYS)]
    for text in texts:
        data = load_distances(file(text), similarities=True)
        assert_distances(data, expected=top * D)
        assert f"The distance is {top} minus the similarity, for 8 items." in data.notes
        with pytest.raises(ValueError, match="--similarities"):
            load_table(file(text))


def test_similarities_measured_both_ways_are_averaged(file):
    values = 1 - D
    values[0, 1] += 0.02
    values[1, 0] -= 0.02
    for text in (
        listed(BOTH_WAYS, values=values),
        pd.DataFrame(values, NAMES, NAMES).to_csv(),
        pd.DataFrame(values, columns=NAMES).to_csv(index=False),
    ):
        data = load_distances(file(text), similarities=True)
        assert_distances(data)
        assert "Averaged the two ways of 1 pair, which differ by up to 0.04." in data.notes
        with pytest.raises(ValueError, match="--similarities"):
            load_table(file(text))


def test_negative_correlations_are_far_apart(file):
    data = load_distances(file("a,b,c\n1,-0.5,0\n-0.5,1,0.25\n0,0.25,1\n"), similarities=True)
    assert squareform(data.values).tolist() == [1.5, 1, 0.75]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (",a,b,c\na,4,1,2\nb,1,9,3\nc,2,3,5\n", "a has 4 with itself and b has 9"),
        (",a,b,c\na,0,1,2\nb,1,0,3\nc,2,3,0\n", "pass --distances"),
        (listed(values=D * 700), "Add the similarity of an item with itself"),
        (listed(values=D * 9), "Add the similarity of an item with itself"),
    ],
)
def test_similarities_without_a_clear_top_stop(file, text, message):
    with pytest.raises(ValueError, match=message):
        load_distances(file(text), similarities=True)
    with pytest.raises(ValueError, match="--observations"):
        load_table(file(text))


def test_options_that_do_not_go_with_a_matrix(fail):
    line = f"cluster '{INPUTS}/similarities.csv' --similarities"
    assert "not both" in fail(f"{line} --distances")
    assert "--similarities cannot be combined with --log10" in fail(f"{line} --log10")
    assert "--columns only for a list of pairs" in fail(f"{line} --columns north_1")
