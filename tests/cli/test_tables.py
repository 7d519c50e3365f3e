import io
import uuid

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

from fastclust.cli.tables.distances import load_distances
from fastclust.cli.tables.load import load_table
from fastclust.cli.tables.reading import Reading

CLEAN = "name,size,mass\nÁgua,1.5,1200.25\nNA,2.5,2300.5\nCôte,3.25,900\n007,7.5,15000\n"
NAMES = ["Água", "NA", "Côte", "007"]
VALUES = [[1.5, 1200.25], [2.5, 2300.5], [3.25, 900], [7.5, 15000]]
HEADER, BODY = CLEAN.split("\n", 1)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
TABS = CLEAN.replace(",", "\t")
ALIGNED = "".join("{:>6} {:>7} {:>9} \n".format(*line.split(",")) for line in CLEAN.splitlines())
COMMENTS = "".join(f"# step {i}, then {i + 1}, and on\n#gain={i}\n" for i in range(3000))
PROSE = "".join(f"Run {i} of the day; all well\nGain,{i}\n" for i in range(50))


@pytest.fixture
def read(tmp_path):
    def load(content, loader=load_table, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return loader(Reading(path, **options))

    return load


def assert_clean(data):
    assert data.names.to_pylist() == NAMES
    assert data.variables == ["size", "mass"]
    assert data.values.tolist() == VALUES


SAME = {
    "clean": CLEAN,
    **{e: CLEAN.encode(e) for e in ("utf-8-sig", "utf-16", "utf-16-le", "cp1252")},
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": EUROPEAN,
    "thousands points": EUROPEAN.replace("1200", "1.200").replace("15000", "15.000"),
    "thousands commas": CLEAN.replace("15000", '"15,000"'),
    "thousands spaces": CLEAN.replace("15000", "15\u00a0000"),
    "padded": CLEAN.replace(",", " ,  "),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n  \n,,\n"),
    "title": "Finds, 2024\n\n" + CLEAN.replace("\n", ",\n"),
    "title with semicolons": "Finds of the year;;\n" + EUROPEAN,
    "sep line": "sep=;\n" + EUROPEAN,
    "margin": "".join(f",{line},\n" for line in CLEAN.splitlines()),
    "unnamed first column": CLEAN.removeprefix("name"),
    "short header": CLEAN.removeprefix("name,"),
    "row numbers": pd.read_csv(io.StringIO(CLEAN), dtype=str, na_filter=False).to_csv(),
    "totals": CLEAN + "Total,14.75,19400.75\n",
    "no final newline": CLEAN.strip(),
    "spaces": CLEAN.replace(",", " "),
    "aligned": ALIGNED,
    "aligned, decimal commas": ALIGNED.replace(".", ","),
    "aligned, short header": ALIGNED.replace("name", "    "),
    "aligned, header in a comment": "# made today\n# " + ALIGNED.lstrip(),
    "aligned, comments": "# gain 5\n# a b\n" + ALIGNED + "# 1 2\n# the end\n",
    "aligned, prose": PROSE + ALIGNED,
    "one doubled tab": TABS.replace("\t2.5", "\t\t2.5"),
    "doubled tab in the header": TABS.replace("\t", "\t\t", 1),
    "all tabs doubled": TABS.replace("\t", "\t\t"),
    "aligned by tabs": TABS.replace("A\t", "A\t\t").replace("e\t", "e\t\t\t"),
    "comments": COMMENTS + CLEAN,
    "comments, tabs": COMMENTS + TABS,
    "comments among the rows": CLEAN.replace("\n", "\n# checked, twice\n#ok\n#seen, fine\n"),
    "comment with numbers": "# range,1,10\n" + CLEAN,
    "header with a hash": "# Made from a file\n#OTU ID" + TABS.removeprefix("name"),
    "header in a comment": COMMENTS + "# " + CLEAN,
    "comment with an open quote": '# sizes,"as found\n' + CLEAN.replace("Côte", '# a,"b\n"Côte"'),
    "aligned, open quote": '# a "pipe\n' + ALIGNED,
    "log lines": "2024-01-02 12:00:07 step done\n" * 30 + CLEAN,
    "very long prose": PROSE * 30 + CLEAN,
    "prose": PROSE + CLEAN,
    "prose, tabs": PROSE.replace(",", "\t") + TABS,
    "prose, short header": PROSE + CLEAN.removeprefix("name,"),
    "padded prose": "Some words,,\n" * 100 + CLEAN,
}


@pytest.mark.parametrize("form", SAME)
def test_untidy_files_read_as_the_clean_one(read, form):
    assert_clean(read(SAME[form]))


@pytest.mark.parametrize(
    ("content", "message", "options"),
    [
        (f"{HEADER}\n,cm,g\n{BODY}", "Row 2 has words.*--skip-row 2", {"skip_row": (2,)}),
        (f"id,body,body\n{CLEAN}", "--header 2", {"header": 2}),
        (CLEAN + "Source: us\n", "Row 6 .* has 1 cell", {"skip_row": (6,)}),
        (CLEAN + "x,1,2,3\n", "Row 6 .* has 4 cells", {"skip_row": (6,)}),
        (CLEAN + "Mean,3.7,4850\n", "Row 6 .*summary", {"skip_row": (6,)}),
        (CLEAN + ",14.75,19400.75\n", "Row 6 .*sum of the others", {"skip_row": (6,)}),
        (CLEAN.replace(",", ":"), "--sep", {"sep": ":"}),
        (TABS + "x\t\t3\n", "size of row x.*--missing", {"missing": "drop"}),
        (TABS.replace("\t2.5", "\t\t2.5") + "x\t\t3\n", "size of row x", {"missing": "drop"}),
        (ALIGNED + "x           3\n", "Row 6 .* has 2 cells", {"skip_row": (6,)}),
        (f"{PROSE}{HEADER}\nx,1\n{BODY}", "Row 102 .* has 2 cells", {"skip_row": (102,)}),
        (f"{HEADER}\nin cm,in g\n{BODY}", "Row 2 .* has 2 cells", {"skip_row": (2,)}),
        ("q,1,2,3\nr,2,5,6\n" + CLEAN, "Row 2 holds data.*--header", {"header": 3}),
        (CLEAN + "#7,1\n", "Row 6 .* has 2 cells", {"skip_row": (6,)}),
        (CLEAN + "x,#DIV/0!,3\n", "Row 6 .*error cell", {"na": ("#DIV/0!",), "missing": "drop"}),
        (f"{HEADER}\nx,#REF!,#WERT!\n{BODY}", "Row 2 .*error cell", {"skip_row": (2,)}),
        (CLEAN + "x,oops,3\n", r'Row 6 \(x\), column size: "oops"', {"skip_row": (6,)}),
        (CLEAN + "x,inf,3\n", '"inf" is not a finite', {"skip_row": (6,)}),
        (CLEAN + 'x,"1,5",3\n', '"1,5".*--decimal', {"skip_row": (6,)}),
        (CLEAN + "x,,3\n", "size of row x.*--missing", {"missing": "drop"}),
        (CLEAN + "x,-99.0,3\n", "--na -99", {"na": ("-99",), "missing": "drop"}),
    ],
)
def test_a_doubt_stops_and_its_option_settles_it(read, content, message, options):
    with pytest.raises(ValueError, match=message):
        read(content)
    assert_clean(read(content, **options))


@pytest.mark.parametrize(
    ("cell", "point", "comma"), [("1,234", 1234, 1.234), ("1.234", 1.234, 1234)]
)
def test_a_mark_before_three_digits_is_not_guessed(read, cell, point, comma):
    content = f"name;x;y\na;{cell};5\nb;20;7\nc;31;2\n"
    with pytest.raises(ValueError, match="--decimal"):
        read(content)
    assert read(content, decimal=".").values[0, 0] == point
    assert read(content, decimal=",").values[0, 0] == comma


def test_other_encodings_by_name(read):
    content = "name,x\nМосква,1.5\nКазань,4\n".encode("cp1251")  # noqa: RUF001
    assert read(content, encoding="cp1251").names.to_pylist() == ["Москва", "Казань"]
    with pytest.raises(ValueError, match=r"does not read as utf-8.*--encoding"):
        read(content, encoding="utf-8")


def test_an_open_quote_does_not_swallow_rows(read):
    with pytest.raises(ValueError, match="Row 4 opens a quotation mark"):
        read('x,y,name\n1.5,2,a\n4,1,b\n3,7,"c\n9,2,d\n8,8,e\n')


def test_unquoted_decimal_commas_do_not_become_columns(read):
    with pytest.raises(ValueError, match="If commas mark decimals"):
        read("name,x\na,1,5\nb,2,25\nc,9,1\n")


def test_a_marker_in_most_cells_does_not_make_a_column_text(read):
    with pytest.raises(ValueError, match='column x: "<1"'):
        read("name,x,y\na,3,2\nb,<1,5\nc,<1,3\nd,<1,9\n")


@pytest.mark.parametrize(
    ("name", "encoding"), [("δ13C ✅", "utf-8"), ("µg/g", "cp1252"), ("ÅÄÖ", "cp1252")]
)
def test_one_unusual_name_is_decoded(read, name, encoding):
    assert read(f"n;x\n{name};1.5\nb;4\n".encode(encoding)).names.to_pylist() == [name, "b"]


def test_headers_of_numbers(read):
    assert read("land,2019,2020\na,1.5,2\nb,3,7\nc,0,1\n").variables == ["2019", "2020"]
    assert read("1.5,2.5\n4,1\n3,9\n").values.tolist() == [[1.5, 2.5], [4, 1], [3, 9]]
    for content in ("0,1\n4.5,1\n3,9\n", "gene,10,50\na,1,2\nb,5,3\n", BODY):
        with pytest.raises(ValueError, match="--header 1 or --no-header"):
            read(content)
        assert len(read(content, no_header=True).values) == content.count("\n")
        assert len(read(content, header=1).values) == content.count("\n") - 1


@pytest.mark.parametrize(
    ("name", "cells", "is_id"),
    [
        ("n", "1 2 3 4 5 6", True),
        ("n", "3 1 2 6 5 4", True),
        ("year", "2001 2002 2003 2004 2005 2006", True),
        ("PatientID", "88 17 402 9 55 61", True),
        ("Find no.", "88 17 402 9 55 61", True),
        ("x", "088 017 402 009 055 061", True),
        ("year", "2001 1987 2015 1999 2003 1970", False),
        ("acid", "88 17 402 9 55 61", False),
        ("number of rooms", "3 1 4 9 5 2", False),
    ],
)
def test_identifiers_name_rows_and_other_integers_are_variables(read, name, cells, is_id):
    rows = "".join(f"{cell},{i * i}.5\n" for i, cell in enumerate(cells.split()))
    data = read(f"{name},y\n{rows}")
    assert data.variables == (["y"] if is_id else [name, "y"])
    assert data.names.to_pylist() == (cells.split() if is_id else list("123456"))
    assert read(f"{name},y\n{rows}", columns=(f"{name},y",)).variables == [name, "y"]


def test_a_rising_first_column_is_asked_about(read):
    content = "t,y\n" + "".join(f"{i * i + 5},{i % 3}\n" for i in range(9))
    with pytest.raises(ValueError, match="--label none"):
        read(content)
    assert read(content, label="t").variables == ["y"]
    assert read(content, label="none").variables == ["t", "y"]


def test_every_column_is_accounted_for(read):
    data = read(
        "kind,name,x,x,flat,void,z\nu,a,5,2,1,,3\nu,a,2,8,1,,4\nv,b,4,3,1,,9\nv,c,1,1,1,,0\n"
    )
    assert data.names.to_pylist() == ["a (row 2)", "a (row 3)", "b", "c"]
    assert data.variables == ["x", "x (2)", "z"]
    for note in ("as text: kind.", "as constant: flat.", "as empty: void."):
        assert f"Left out {note}" in data.notes


def test_median_logarithm_and_units(read):
    data = read(
        "name,x,y\na,$10,1%\nb,,10%\nc,$1000,100%\nd,$100,1%\n", missing="median", log10=True
    )
    assert data.values.tolist() == [[1, 0], [2, 1], [3, 2], [2, 0]]
    with pytest.raises(ValueError, match="above 0, unlike x of row b"):
        read("name,x\na,5\nb,~0\n", log10=True)


def test_what_only_looks_suspect_can_be_kept(read):
    assert len(read(CLEAN + "Total,3,8\n", keep=("totals",)).values) == 5
    assert read(CLEAN + "x,-99,8\n", keep=("codes",)).values.min() == -99
    assert read(CLEAN + "x,-99,8\ny,-80,2\n").values.min() == -99


@pytest.mark.parametrize(
    "content",
    [
        ",a,b,c\na,0,1,4\nb,1,0,2\nc,4,2,0\n",
        "a,b,c\n0,1,4\n1,0,2\n4,2,0\n",
        "0,1,4\n1,0,2\n4,2,0\n",
        ",1,2,3\n1,0,1,4\n2,1,0,2\n3,4,2,0\n",
        ",c,a,b\na,4,0,1\nb,2,1,0\nc,0,4,2\n",
        ",a,b,c\na,0,,\nb,1,0,\nc,4,2,0\n",
        ",a,b,c\na,,,\nb,1,,\nc,4,2,\n",
    ],
)
def test_distance_matrices(read, content):
    with pytest.raises(ValueError, match=r"--distances.*--observations"):
        read(content)
    assert read(content, load_distances).values.tolist() == [[0, 1, 4], [1, 0, 2], [4, 2, 0]]


def test_binary_formats(tmp_path):
    frame = pd.DataFrame(VALUES, pd.Index(NAMES, name="name"), ["size", "mass"])
    frame.to_parquet(tmp_path / "t.parquet")
    assert_clean(load_table(Reading(tmp_path / "t.parquet")))
    np.save(tmp_path / "t.npy", VALUES)
    assert load_table(Reading(tmp_path / "t.npy")).values.tolist() == VALUES
    with pd.ExcelWriter(book := tmp_path / "t.xlsx") as writer:
        pd.DataFrame(["Finds of 2024"]).to_excel(writer, sheet_name="About", index=False)
        frame.to_excel(writer, sheet_name="Finds", startrow=2, startcol=1)
    assert_clean(load_table(Reading(book)))
    assert_clean(load_table(Reading(book, decimal=",")))
    with pd.ExcelWriter(book, mode="a") as writer:
        (frame * 2).to_excel(writer, sheet_name="More")
    with pytest.raises(ValueError, match=r"--sheet.*Finds, More"):
        load_table(Reading(book))
    assert_clean(load_table(Reading(book, sheet="Finds")))


@pytest.mark.parametrize("header", ["id", "#id", "# id", "#"])
@pytest.mark.parametrize("sign", ["#", "# ", "#A"])
def test_a_name_that_starts_with_a_hash_is_data(read, header, sign):
    data = read(f"# A note\n{header},x,y\n{sign}1,1.5,2\n{sign}2,4,1\n{sign}3,0,9\n")
    assert data.names.to_pylist() == [f"{sign}{i}" for i in (1, 2, 3)]
    assert (data.variables, data.values.tolist()) == (["x", "y"], [[1.5, 2], [4, 1], [0, 9]])


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ('"x" "y"\n"a, b"  1.5 2\n"c,  d" 4   1\n', ["a, b", "c,  d"]),
        ("id x y\ngi|12|a  1.5 2\ngi|13|b  4   1\n", ["gi|12|a", "gi|13|b"]),
        ("id,x,y\nold plot 12 a,1.5,2\nold plot 13 b,4,1\n", ["old plot 12 a", "old plot 13 b"]),
    ],
)
def test_signs_in_names_do_not_separate(read, content, names):
    data = read(content)
    assert (data.names.to_pylist(), data.values.tolist()) == (names, [[1.5, 2], [4, 1]])


def test_a_faulty_first_row_does_not_turn_the_header_into_a_preamble(read):
    with pytest.raises(ValueError, match=r"Row 2 .* has 5 cells"):
        read("name,a,b\nx,1,2,3,4\ny,n.d.,n.d.\nz,3,4\nw,5,1\nv,2,2\n")


def test_half_a_name_does_not_become_a_variable(read):
    with pytest.raises(ValueError, match="quotation marks"):
        read("place    x\nplot 7   1.5\nplot 2   4\nplot 5   3\n")


CODES, PLACES, SIZES = [1, 3, 1, 2, 3, 2], [500, 90, 7100, 260, 1800, 33], [12, 31, 18, 25, 40, 9]


def with_columns(**columns):
    frame = pd.DataFrame({"name": list("abcdef"), **columns, "y": [0.5, 2, 1, 7, 3, 9]})
    return frame.to_csv(index=False)


@pytest.mark.parametrize(
    "heading",
    [
        *("class", "CLASS", "Label", "target", "Group", "cluster", "Category", "type"),
        *("soil_code", "siteCode", "Pclass", "cell_type", "cluster_no"),
    ],
)
def test_class_codes_are_left_out(read, heading):
    content = with_columns(**{heading: CODES})
    assert read(content).variables == ["y"]
    assert read(content, keep=("classes",)).variables == [heading, "y"]
    assert read(content, columns=(heading,)).variables == [heading]


@pytest.mark.parametrize(
    "columns",
    [
        {"pos": PLACES},
        {"CHR": CODES, "BP": PLACES},
        {"#chrom": [1, 1, 2, 2, "X", 3], "chromStart": PLACES, "chromEnd": np.add(PLACES, 5)},
        {"start": PLACES, "Stop": np.add(PLACES, SIZES), "width": np.add(SIZES, 1)},
        {"Gene start (bp)": PLACES, "end_position": PLACES, "strand": [1, -1, 1, 1, -1, 1]},
        {"Chr": "1;1", "Start": "5;90", "End": "40;200", "Length": SIZES},
    ],
)
def test_positions_are_left_out(read, columns):
    assert read(with_columns(**columns)).variables == ["y"]


@pytest.mark.parametrize(
    "columns",
    [
        {"Length": SIZES, "Petal.Length": SIZES, "Width": CODES, "BP": SIZES, "Cr": CODES},
        {"weight_start": SIZES, "weight_end": PLACES, "Length": SIZES},
        {"group size": CODES, "n_clusters": CODES, "lines of code": PLACES, "Group1": SIZES},
        {"target": np.divide(SIZES, 7), "start": np.divide(SIZES, 7), "species": SIZES},
    ],
)
def test_measurements_with_like_headings_stay(read, columns):
    assert read(with_columns(**columns)).variables == [*columns, "y"]


@pytest.mark.parametrize(
    ("columns", "keep"),
    [
        ({"species": CODES}, "classes"),
        ({"target": SIZES}, "classes"),
        ({"Start": SIZES}, "positions"),
        ({"treated group": SIZES}, "classes"),
        ({"Length": SIZES, "Start": PLACES, "End": np.add(PLACES, 70)}, "positions"),
    ],
)
def test_a_doubtful_heading_is_asked_about(read, columns, keep):
    content, name = with_columns(**columns), next(iter(columns))
    with pytest.raises(ValueError, match=f'--exclude "{name}".*--keep {keep}'):
        read(content)
    assert read(content, exclude=(name,)).variables == ["y"]
    assert read(content, keep=(keep,)).variables == [*columns, "y"]


@pytest.mark.parametrize("index", [pd.RangeIndex(10, 18, 2), pd.Index([40, 7, 19, 3])])
def test_a_named_index_names_the_rows(tmp_path, index):
    pd.DataFrame(VALUES, index.rename("n"), ["size", "mass"]).to_parquet(tmp_path / "t.parquet")
    data = load_table(Reading(tmp_path / "t.parquet"))
    assert (data.label, data.names.to_pylist()) == ("n", list(map(str, index)))
    assert data.values.tolist() == VALUES


def write_parquet(tmp_path, **columns):
    size, mass = zip(*VALUES)
    table = pa.table({**columns, "name": NAMES, "size": size, "mass": mass})
    parquet.write_table(table, tmp_path / "t.parquet")
    return tmp_path / "t.parquet"


@pytest.mark.parametrize("cell", [[1.5, 2], {"a": 1}, b"\xff\xfe"])
def test_a_column_of_other_things_only_matters_if_it_is_used(tmp_path, cell):
    path = write_parquet(tmp_path, other=[cell] * 4)
    assert_clean(load_table(Reading(path, exclude=("other",))))
    assert_clean(load_table(Reading(path, columns=("size,mass",))))
    with pytest.raises(ValueError, match=r"column other holds.*--exclude"):
        load_table(Reading(path))


@pytest.mark.skipif(not hasattr(pa, "uuid"), reason="this pyarrow has no UUID type")
def test_uuids_are_names(tmp_path):
    keys = [uuid.UUID(int=2**127 + i) for i in range(4)]
    path = write_parquet(tmp_path, key=pa.array([key.bytes for key in keys], pa.uuid()))
    assert load_table(Reading(path)).names.to_pylist() == list(map(str, keys))
    assert_clean(load_table(Reading(path, exclude=("key",))))


@pytest.mark.parametrize("codes", [[1, 30, 2, 30], [0.5, 30, 2, 30], ["1", "30", "2", "30"]])
@pytest.mark.parametrize("through_pandas", [False, True])
def test_stored_categories_are_not_quantities(tmp_path, codes, through_pandas):
    path = write_parquet(tmp_path, soil=pa.array(codes).dictionary_encode())
    if through_pandas:
        pd.read_parquet(path).assign(soil=pd.Categorical(codes)).to_parquet(path)
    assert_clean(data := load_table(Reading(path)))
    assert "Left out as categories: soil." in data.notes
    with pytest.raises(ValueError, match="soil is stored as categories"):
        load_table(Reading(path, columns=("soil,size",)))


@pytest.mark.parametrize("error", ["#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#N/A"])
def test_error_cells_in_a_workbook(tmp_path, error):
    book = openpyxl.Workbook()
    for row in [HEADER.split(","), *([n, *v] for n, v in zip(NAMES, VALUES)), ["x", error, 3]]:
        book.active.append(row)
    book.save(path := tmp_path / "t.xlsx")
    if error != "#N/A":
        with pytest.raises(ValueError, match=r"Row 6 \(x\), column size: .* error cell") as caught:
            load_table(Reading(path, missing="drop"))
        assert error in str(caught.value)
    na = () if error == "#N/A" else (error,)
    assert_clean(load_table(Reading(path, na=na, missing="drop")))


def test_a_column_of_errors_is_not_passed_over_as_text(read):
    with pytest.raises(ValueError, match=r"column ratio.*error cell"):
        read(with_columns(ratio="#DIV/0!"))
    assert read(with_columns(note=["#REF!"] * 4 + ["dry", "wet"])).variables == ["y"]
