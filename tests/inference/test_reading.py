from collections import Counter
from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from derive import InputError
from derive.inference.data.counts import read_counts
from derive.inference.data.outcomes import Outcomes
from derive.inference.data.table import read_table

GROUPS = Outcomes("group", ["A", "B", "AB", "O"], ordered=True)
SUMS = Outcomes("y", range(2, 13), ordered=True)
DEATHS = Outcomes("X", [], locate=lambda x: x if x >= 0 and x % 1 == 0 else None, others="counts")
KICKS = Outcomes("X", [0, 1, "2+"], locate=lambda x: "2+" if x >= 2 else None)
CLARKE = {"A": 186, "B": 38, "AB": 13, "O": 1284}
BODY = "A,186\nB,38\nAB,13\nO,1284\n"


@pytest.fixture
def counts(tmp_path):
    def read(text, outcomes=GROUPS, encoding="utf-8", **options):
        (tmp_path / "data.csv").write_bytes(text.encode(encoding))
        found = read_counts(tmp_path / "data.csv", outcomes, **options).of
        return {outcome: n for outcome, n in found.items() if n}

    return read


@pytest.mark.parametrize(
    "text",
    [
        BODY,
        "group,count\n" + BODY,
        "Blutgruppe;Personen\r\n" + BODY.replace(",", ";").replace("\n", "\r\n"),
        "x\ty\r" + BODY.replace(",", "\t").replace("\n", "\r"),
        "Blood groups, 1959\n\ntype,people\n\n" + BODY + ",\n,\n",
        "Blood groups, Clarke et al., 1959\ntype;people\n" + BODY.replace(",", ";"),
        "# Exported: 2021\nsep=,\ngroup,n\n-,-\n" + BODY + "Total,1521\nSource: Clarke, 1959\n",
        "group,n\n" + BODY + "Yhteensä,1521\n",
        "group,n\n" + BODY + ",1521\n",
        'group,n\n a ,186.0\nb,3.8e1\nab.,13\n0,"1,284"\n',
        "group;n\nA;186,0\nB;38\nAB;13\n0;1 284\n",
        "group;n\nA;186\nB;38\nAB;13\n0;1.284\n",
        "people,type\n186,A\n38,B\n13,AB\n1284,O\n",
        ",type,people,share\n0,A,186,0.12\n1,B,38,0.02\n2,AB,13,0.01\n3,O,1284,0.84\n",
        "site,type,n\nx,A,100\ny,A,86\nx,B,38\nx,AB,13\nx,O,1284\n",
        "A,B,AB,O\n186,38,13,1284\n",
        "Clarke, 1959\ngroup,A,B,AB,0,Total\ncount,186,38,13,1284,1521\n",
        "site,A,B,AB,O\nx,100,30,10,1000\ny,86,8,3,284\nTotal,186,38,13,1284\n",
        "Blood groups\ngroup\n" + "A\n" * 186 + "b\n" * 38 + "\nAB\n" * 13 + "0\n" * 1284,
    ],
    ids=lambda text: repr(text[:30]),
)
def test_untidy_tables_give_the_clean_counts(counts, text):
    assert counts(text) == CLARKE


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
def test_each_usual_encoding_is_read(counts, encoding):
    assert (
        counts("Größe – 1959\ngruppe;häufigkeit\n" + BODY.replace(",", ";"), GROUPS, encoding)
        == CLARKE
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("sum,times seen\n2,4\n3,6\n7,9\n", {2: 4, 3: 6, 7: 9}),
        ("count,sum\n4,2\n6,3\n9,7\n", {2: 4, 3: 6, 7: 9}),
        ("2,3,7\n4,6,9\n", {2: 4, 3: 6, 7: 9}),
        ("sum,3,7\ncount,1,4\n", {3: 1, 7: 4}),
        ("3,21\n7,14\n", {3: 21, 7: 14}),
        ("sum\n7\n3\n7.0\n", {7: 2, 3: 1}),
        ("Sum\n7\n3\n7\nSum,17\n", {7: 2, 3: 1}),
        ("roll,sum\n1,7\n2,3\n3,8\n", {7: 1, 3: 1, 8: 1}),
        ("first,second,y\n" + "1,6,7\n1,2,3\n1,6,7\n" * 9, {7: 18, 3: 9}),
        ("sum,n\n1,0\n2,5\n3,4\n", {2: 5, 3: 4}),
    ],
)
def test_numeric_outcomes_are_told_from_counts_and_row_numbers(counts, text, expected):
    assert counts(text, SUMS) == expected


def test_counts_of_0_1_2_are_not_taken_for_row_numbers(counts):
    assert counts("deaths,days\n0,162\n1,267\n2,271\n", DEATHS) == {0: 162, 1: 267, 2: 271}
    reversed_columns = counts("days,deaths\n16,0\n26,1\n27,2\n18,3\n11,4\n", DEATHS)
    assert reversed_columns == {0: 16, 1: 26, 2: 27, 3: 18, 4: 11}
    with pytest.raises(InputError, match="column 'k' or column 'v'"):
        counts("k,v\n" + "".join(f"{k},{k % 7}\n" for k in range(40)), DEATHS)


@pytest.mark.parametrize("first", ["a,", "a,about 11.5", "c,", "c,about 11.5"])
def test_a_faulty_first_row_is_not_taken_for_a_heading(tmp_path, first):
    (tmp_path / "data.csv").write_text(f"group,score\n{first}\na,13.25\nb,14.5\n")
    with pytest.raises(InputError, match="row 2: column 'score'"):
        read_table(tmp_path / "data.csv").columns[1].numbers()


@pytest.mark.parametrize("spelling", ["2+", ">=2", "≥ 2", "2 or more", "2", "5"])
def test_a_pooled_cell_takes_its_usual_spellings_and_its_members(counts, spelling):
    assert counts(f"kicks,n\n0,109\n1,65\n{spelling},26\n", KICKS) == {0: 109, 1: 65, "2+": 26}


def test_case_counts_where_outcomes_differ_by_it(counts):
    genotypes = Outcomes("g", ["AA", "Aa", "aa"])
    assert counts("g,n\naa,1\nAa,2\nAA,3\n", genotypes) == {"aa": 1, "Aa": 2, "AA": 3}
    with pytest.raises(InputError, match="row 3"):
        counts("g,n\naa,1\naA,2\n", genotypes)


@pytest.mark.parametrize(
    ("text", "outcomes", "message"),
    [
        ("t\n\ng,n\nA,1\nC,2\n", GROUPS, "row 5: 'C' is not a possible outcome"),
        ("g,n\nC,2\nA,1\nB,4\n", GROUPS, "row 2: 'C' is not"),
        ("g,n\nA,1\nB,-2\n", GROUPS, "row 3: the count -2 is negative"),
        ("g,n\nA,1\nB,2.5\n", GROUPS, "row 3: the count 2.5 is not a whole"),
        ("g;n\nA;1\nB;2,5\n", GROUPS, "row 3: the count 2,5 is not a whole"),
        ("g,n\nA,1\nB,\nO,3\n", GROUPS, "row 3: column 'n' is blank"),
        ("g,n\nA,1\nB\n", GROUPS, "row 3: column 'n' is blank"),
        ("g,people\nA,\nB,\n", GROUPS, "row 2: column 'people' is blank"),
        ("g,n\nA,1\nB,many\n", GROUPS, "row 3: column 'n' holds 'many'"),
        ("g,n\nA,1\nB,1.000\n", GROUPS, "row 3: 1.000 could be 1 or 1000"),
        ("g,n\nA,1\nB,2\nTotal,4\n", GROUPS, "row 4: the total is 4, but"),
        ("group\nQ\nA\nB\n", GROUPS, "row 2: 'Q' is not"),
        ("A,B,AB,O\n1,2,,4\n", GROUPS, "row 2: column 'AB' is blank"),
        ("A,B,C,O\n1,2,3,4\n", GROUPS, "row 1: 'C' is not"),
        ("n/a,3,4,5\n1,2,3,4\n", SUMS, "row 1: 'n/a' is not"),
        ("A,B,AB,O\n", GROUPS, "no counts"),
        ("g,n\n", GROUPS, "no data"),
        ("", GROUPS, "no data"),
        ("g,n\nA,0\n", GROUPS, "every count is 0"),
        ("s,k\n2,30\n3,40\n13,5\n", SUMS, "row 4: '13' is not"),
        ("s,k\n2,3\n3,4\n13,5\n", SUMS, "column 's' or column 'k'"),
        ("sum\nn/a\n3\n", SUMS, "row 2: column 'sum' holds n/a.*--drop-missing"),
        ("u,v\n2,3\n2,4\n2,3\n5,3\n", SUMS, "column 'u' or column 'v'"),
        ("g,men,women\nA,3,2\nB,4,7\n", GROUPS, "--count"),
        ("2,3\n4,5\n", SUMS, "first row or the first column"),
    ],
)
def test_a_bad_table_is_refused_with_its_row_and_cause(counts, text, outcomes, message):
    with pytest.raises(InputError, match=message):
        counts(text, outcomes)


def test_columns_can_be_named(counts):
    assert counts("g,men,women\nA,3,2\nB,4,7\n", count="Women") == {"A": 2, "B": 7}
    assert counts("u,v\n2,3\n2,4\n2,3\n", SUMS, outcome="v") == {3: 2, 4: 1}


def test_a_workbook_keeps_its_row_numbers(tmp_path):
    book = openpyxl.Workbook()
    for row in [[], [None, "Blood"], [None, "type", "n"], [None, "A", 5], [None, 0, 7]]:
        book.active.append(row)
    book.create_sheet("Notes").append(["Typed in by the ward"])
    book.save(tmp_path / "data.xlsx")
    assert read_counts(tmp_path / "data.xlsx", GROUPS).of == {"A": 5, "O": 7}
    book.active.append([None, "B", "#DIV/0!"])
    book.save(tmp_path / "data.xlsx")
    with pytest.raises(InputError, match="row 6"):
        read_counts(tmp_path / "data.xlsx", GROUPS)


@pytest.mark.parametrize("name", ["data.xlsx", "data.csv", "missing.csv"])
def test_what_is_not_a_table_is_refused(tmp_path, name):
    if "data" in name:
        (tmp_path / name).write_bytes(bytes(range(256)))
    with pytest.raises(InputError, match=name):
        read_table(tmp_path / name)


RAW = [7, 3, 7, 7, 12]


@pytest.mark.parametrize(
    "data",
    [
        Counter(RAW),
        RAW,
        np.array(RAW, dtype=float),
        [0, 1, 0, 0, 0, 3, 0, 0, 0, 0, 1],
        np.array([[3, 1], [7, 3], [12, 1]]),
        {"sum": [3, 7, 12], "count": [1, 3, 1]},
        pd.Series(RAW),
        pd.Series([2, *RAW], name="sum")[1:],
        pd.Series(RAW).value_counts(),
        pd.Series(Counter(RAW)),
        pd.DataFrame(RAW),
        pd.DataFrame({"sum": RAW}),
        pd.DataFrame([Counter(RAW)]),
        pd.DataFrame({"sum": [3, 7, 12], "rolls": [1, 3, 1]}).set_index("sum"),
    ],
)
def test_python_data_give_the_same_counts(data):
    assert +Counter(read_counts(data, SUMS).of) == Counter(RAW)


def test_a_bare_list_that_could_be_counts_or_observations_is_refused():
    assert read_counts([109, 65, 26], replace(KICKS, ordered=True)).of == {0: 109, 1: 65, "2+": 26}
    with pytest.raises(InputError, match="could be observations, or the count"):
        read_counts([2, 3, 4, 5, 6, 7, 6, 5, 4, 3, 2], SUMS)


def test_a_column_shows_its_own_decimal_mark(tmp_path):
    path = tmp_path / "data.csv"
    path.write_text("t;s\n1,234;a\n6,5;b\n1.200,5;c\n")
    assert read_table(path).columns[0].numbers().tolist() == [1.234, 6.5, 1200.5]
    path.write_text("t;s\n1,234;a\n6;b\n")
    with pytest.raises(InputError, match="row 2: 1,234 could be"):
        read_table(path).columns[0].numbers()


@settings(max_examples=60, deadline=None)
@given(
    seen=st.dictionaries(st.integers(2, 12), st.integers(1, 5000), min_size=3),
    delimiter=st.sampled_from(",;\t"),
    title=st.sampled_from(["", "Dice rolled in May\n", "Dice\n\n"]),
    wide=st.booleans(),
    total=st.booleans(),
)
def test_any_saved_table_reads_back(tmp_path_factory, seen, delimiter, title, wide, total):
    rows = [("points", "count"), *seen.items(), *[("Total", sum(seen.values()))] * total]
    lines = (delimiter.join(map(str, row)) for row in (zip(*rows) if wide else rows))
    path = tmp_path_factory.getbasetemp() / "saved.csv"
    path.write_text(title + "\n".join(lines))
    assert read_counts(path, SUMS).of == seen
