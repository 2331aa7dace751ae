import json
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import derive
from derive import InputError
from derive.inference.data.selection import read_columns

CASES = list(map(json.loads, Path(__file__).with_name("tables.jsonl").read_text().splitlines()))
load = cache(derive.load)


@pytest.fixture
def file(tmp_path):
    def write(text):
        (tmp_path / "data.csv").write_text(text, encoding="utf-8")
        return tmp_path / "data.csv"

    return write


def mean(data, family=None, **options):
    model = load("normal-mle", family=family) if family else load("normal-mle")
    return derive.fit(model, data, **options).estimate["mu"]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_a_table_is_read_rightly_or_refused(case, file):
    try:
        fit = derive.fit(load(case["model"], **case["options"]), file(case["text"]))
    except InputError:
        assert case["kind"] != "ordinary"
    else:
        assert {x: fit.estimate[x] for x in case["estimate"]} == pytest.approx(case["estimate"])


@pytest.mark.parametrize(
    "text",
    [
        "h\n1,5\n2\n4\n",
        "Heights of boys\n\nh\n1.5\n2\n4\n",
        'Class report\n""\nh\n1.5\n2\n4\n',
        '"h"\n"a" 1,5\n"b" 2\n"c" 4\n',
        "h\nAnn\t1.5\nBo\t2\nCy\t4\n",
        '"h"\n"7",1.5\n"9",2\n"12",4\n',
        "  name    h\n   Ann  1.5\n    Bo    2\n    Cy    4\n",
        "name,h\n**Ann**,1.5\nBo,2\nCy: late,4\n",
        "name,h\nAnn,1.5\nMax,2\nCy,4\nTotal,7.5\nSource: table,3\n",
        "name,h\nAnn 5'3\",1.5\nBo,2\nCy,4\n",
        "year,h\n2001,1.5\n2002,2\n2003,4\n",
        "h,n\n1,1\n3,3\n9,0\n",
        "1.5,2,4\n",
        "1.5 2 4\n",
        "Unnamed: 0,h\n0,1.5\n1,2\n2,4\n",
    ],
)
def test_each_layout_gives_the_same_mean(file, text):
    assert mean(file(text)) == pytest.approx(2.5)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,h\nAnn,171,2\nBo,168,4\n", "row 2: this row has more cells"),
        ("h\n1 171\n2 168\n", "one number, or a row's number and a value"),
        ("171,2\n168,4\n180,9\n", "column 1 or column 2.*decimal commas"),
        ("h\n171.2\n168.4\n180.9\n520.5\n", "row 5: 520.5 is the sum"),
        ("name,h\nAnn,1\nSubtotal,1\nBo,2\nCy,4\n", "row 3: 'Subtotal' looks like a summary"),
        ("name,h\nAnn,1\nBo,2\n,1.5\n", "row 4: this last row has no label"),
        ("name,h\nAnn,1\nBo,2\nMary Ann Lee,\n", "row 4: column 'h' is blank"),
        ("town,2024\nA,1\nB,2\nC,3\nD,4\n", "row 1: 2024 could be a value, or the name"),
        ("name,h\nAnn,1\nBo,2\nClass total,3\n", "row 4: 'Class total' looks like"),
        ("h,name\n1,Ann\n2,Bo\n1,Min\n2,Max\n", "row 4: 'Min' looks like"),
        ("name,h\nAnn,171\nBo,168\nCy,180\nYht.,519\n", "row 5: 519 is the sum"),
        ("lead conc\nspilt\n1\n2\n", "row 2: column 'lead conc' holds 'spilt'"),
        ("h\n1\n2\nbelow the limit of detection\n", "row 4: column 'h' holds 'below"),
        ("h\nn.d.\n1\n2\n", "row 2: column 'h' holds 'n.d.'"),
        ('h\n1\n""\n2\n', "row 3.*--drop-missing"),
        ('name,h\n"Ann,1\nBo,2\n', "row 2: a quote is left open"),
        ("age,h\n30,1.5\n41,2\n", "column 'age' or column 'h'.*--outcome"),
    ],
)
def test_a_doubtful_layout_is_refused_with_its_cause(file, text, message):
    with pytest.raises(InputError, match=message):
        mean(file(text))


def test_a_column_named_count_may_be_the_observations(file):
    assert mean(file("year,count\n1990,4\n1991,7\n1992,1\n"), "poisson") == 4
    assert mean(file("site,count\na,4\nb,7\nc,1\n"), "poisson") == 4
    assert mean(file("x,n\n0,2\n1,1\n2,1\n"), "poisson") == 0.75
    doses = file("dose,count\n5,4\n10,7\n20,1\n")
    with pytest.raises(InputError, match="may or may not say how often"):
        mean(doses, "poisson")
    assert mean(doses, "poisson", outcome="count") == 4
    assert mean(doses, "poisson", count="count") == pytest.approx(110 / 12)
    assert mean(doses, "poisson", outcome="dose", count="none") == pytest.approx(35 / 3)


def test_a_fit_first_says_what_it_read_and_skipped(file):
    path = file("Heights in May\n\nname,h\nAnn,1\nBo,NA\nCy,4\nTotal,5\n")
    fit = derive.fit(load("normal-mle"), path, drop_missing=True)

    assert fit.estimate["mu"] == 2.5
    assert str(fit).splitlines()[0] == (
        f"Read 2 rows of {path}: values in column 'h'. "
        "Skipped row 1 (heading), row 2 (empty), row 5 (missing values), row 7 (total)."
    )


TRIAL = {"dose": [1.5, None, 4.0, 2.0], "arm": ["b", "a", None, "a"], "died": [True] * 3 + [False]}


@pytest.mark.parametrize(
    "frame", [dict, pd.DataFrame, pl.DataFrame, lambda x: pd.DataFrame(x).convert_dtypes()]
)
def test_frames_go_in_as_they_are(frame):
    with pytest.raises(InputError, match="row 2: column 'dose' is blank.*the 2 rows"):
        read_columns(frame(TRIAL), TRIAL)
    found = read_columns(frame(TRIAL), TRIAL, drop_missing=True)

    assert found["dose"].numbers().tolist() == [1.5, 2]
    assert found["died"].numbers().tolist() == [1, 0]
    assert found["arm"].levels()[0] == ["b", "a"]
    assert found["arm"].where(1) == "the data, row 4"


def test_levels_that_differ_by_a_slip_are_refused_but_genotypes_are_not():
    def levels(*cells):
        return read_columns({"x": cells}, ["x"])["x"].levels()[0]

    assert levels("AA", "Aa", "aa") == ["AA", "Aa", "aa"]
    assert levels("caf\u00e9", "cafe\u0301") == ["caf\u00e9"]
    with pytest.raises(InputError, match="row 2: column 'x' has both 'drug' and 'Drug'"):
        levels("drug", "Drug")


def test_a_long_row_far_from_both_ends_is_read(file):
    rows = ["1.5;a"] * 5000 + ["1.5;a;checked twice"] + ["1.5;a"] * 5000
    assert read_columns(file("\n".join(["x;g", *rows])), ["x"])["x"].numbers().sum() == 15001.5


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    values=st.lists(st.floats(-1e9, 1e9), min_size=2, max_size=8),
    marks=st.sampled_from([",.", ";,", "\t.", "\t,", " ."]),
    has_index=st.booleans(),
)
def test_what_pandas_writes_reads_back(tmp_path_factory, values, marks, has_index):
    frame = pd.DataFrame({"x": [0.25, *values], "arm": "drug"})
    path = tmp_path_factory.getbasetemp() / "frame.csv"
    frame.to_csv(path, sep=marks[0], decimal=marks[1], index=has_index)

    assert np.array_equal(read_columns(path, ["x"])["x"].numbers(), frame["x"])


@pytest.mark.parametrize(
    "text",
    ["A,B,O\n186,38,284\n", "group,n\nA,186\nB,38\nO,284\n", "group\nA\nB\nO\nA\nO\n"],
    ids=["wide", "long", "raw"],
)
def test_an_outcome_that_the_data_leave_out_is_named(text, file):
    assert derive.fit(load("abo"), file(text)).reading.endswith("counted 0 times: AB.")
    assert "0 times" not in derive.fit(load("abo"), {"A": 9, "B": 3, "AB": 0, "O": 7}).reading
