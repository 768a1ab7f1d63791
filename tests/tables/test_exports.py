"""Files as surveys, spreadsheets and statistics packages write them."""

import csv
import io
import zipfile
from datetime import date

import openpyxl
import pandas as pd
import pyreadstat
import pytest

import treegen
from tests.support import run
from tests.tables.samples import contents, read, values_of, write
from tests.tables.scoring.samples import answers, saved
from treegen import TreegenError, read_table

HEADER = "weight,shift,fault\n"
ROWS = [[50 + n, ["day", "night"][n % 2], ["no", "yes"][n >= 15]] for n in range(30)]
BODY = "".join(f"{a},{b},{c}\n" for a, b, c in ROWS)
# Each with the start of a row that is skipped, and the rows that scoring answers.
LAYOUTS = {
    "questions and keys": (
        f"{HEADER}How heavy?,Which shift?,Any fault?\nq_1,q_2,q_3\n{BODY}",
        *("How heavy?", 32),
    ),
    "footer": (
        f"{HEADER}{BODY}=====\nSource: plant 4, 2024\n(30 rows)\n",
        "Source",
        33,
    ),
    "footer from a sheet": (f"{HEADER}{BODY},,\nProvisional,,\n", "Provisional", 32),
    "a title between blocks": (
        HEADER + BODY.replace("65,", f"\nSecond week\n{HEADER}65,"),
        *("Second week", 32),
    ),
    "a note in the margin": (f"{HEADER}{BODY},,Checked by Ann\n", "Checked", 31),
    "summaries": (f"{HEADER}{BODY}Mean,,\nTotal,1935,\n", "Total", 32),
    "notes with a blank": (
        f"Plant 4,,\nby,,Ann\nfor,,Bo\n{HEADER}{BODY}",
        "Plant 4",
        30,
    ),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_rows_that_are_no_data_are_listed_and_still_scored(tmp_path, name):
    text, skipped, n_scored = LAYOUTS[name]
    table = read(tmp_path, text)
    assert table.names == ["weight", "shift", "fault"]
    assert [*zip(*(values_of(table, at) for at in range(3)), strict=True)] == [
        *map(tuple, ROWS)
    ]
    assert skipped in " ".join(table.notes)
    tree, path = saved(tmp_path, HEADER + BODY), write(tmp_path, text)
    assert len(answers(run("predict", tree, path))) == n_scored
    result = treegen.evaluate(tree, path)
    assert (result.accuracy, result.as_dict()["test_rows"]) == (1, 30)


@pytest.mark.parametrize("line", ["day", "Ann Lee,51", "Lee, Ann,51,no", "day;51;no"])
def test_a_damaged_row_is_no_note(tmp_path, line):
    body = "".join(f"{b},{a},{c}\n" for a, b, c in ROWS)
    with pytest.raises(TreegenError, match="line 32"):
        read(tmp_path, f"shift,weight,fault\n{body}{line}\n{body}")


def test_a_first_row_of_rare_values_is_data(tmp_path):
    assert len(read(tmp_path, f"{HEADER}49,late,maybe\n{BODY}")) == 31
    assert len(read(tmp_path, "a,b\nx,z\n" + "p,u\nq,v\n" * 20)) == 41


SURVEY = "id,Sports,,Member\n,Golf,Judo,Response\n" + "".join(
    f"{9000 + 7 * n},{'Golf' * (n % 3 == 0)},{'Judo' * (n % 2)},{'ny'[n % 2]}\n"
    for n in range(30)
)


def test_a_blank_heading_needs_a_name_before_code_reads_it(tmp_path):
    tree = treegen.train(write(tmp_path, SURVEY))
    assert tree.classes == ("n", "y")
    with pytest.raises(TreegenError, match="--rename 'Unnamed: 2=NAME'"):
        treegen.generate(tree)
    module = {}
    exec(treegen.generate(tree, rename={"Unnamed: 2": "Judo"}), module)
    assert module["predict"]({"Judo": "Judo"}) == "y"


def test_code_reads_a_padded_heading_with_or_without_its_padding(tmp_path):
    text = " weight , shift,fault\n" + BODY
    module = {}
    exec(treegen.generate(treegen.load(saved(tmp_path, text))), module)
    found = [module["predict"](row) for row in csv.DictReader(io.StringIO(text))]
    assert found == [fault for _, _, fault in ROWS]
    assert module["predict"]({"weight": 79}) == "yes"
    assert "[@[ weight ]]" in treegen.generate(
        treegen.load(tmp_path / "tree.json"), "excel"
    )
    assert run("verify", tmp_path / "tree.json", tmp_path / "train.csv").exit_code == 0


@pytest.mark.parametrize("heading", [" weight", "Weight"])
def test_verify_gives_code_the_headings_as_they_are(tmp_path, heading):
    tree = saved(tmp_path, HEADER + BODY)
    result = run("verify", tree, write(tmp_path, f"{heading},shift,fault\n{BODY}"))
    assert result.exit_code == 1
    assert "KeyError('weight')" in result.stdout


@pytest.mark.parametrize("under", ["c,d,d", "0 1,d,d", "1000 t,,", "in kg,,"])
def test_a_tree_scores_the_file_that_it_learned_from(tmp_path, under):
    body = "".join(
        f"{n},{n % 7},{n % 5},{n % 3},{a},{b},{c}\n" for n, (a, b, c) in enumerate(ROWS)
    )
    text = f"a,b,c,d,{HEADER}c,c,c,c,{under}\n{body}"
    tree = saved(tmp_path, text, ignore="a")
    found = answers(run("predict", tree, tmp_path / "train.csv"))
    assert found[1:] == [fault for _, _, fault in ROWS]


def test_headings_may_recur_as_values(tmp_path):
    text = "tea,milk,age\n" + "".join(f"tea,milk,{n}\nno,no,{n}\n" for n in range(9))
    assert read(tmp_path, text).names == ["tea", "milk", "age"]


def test_the_label_or_an_option_finds_the_header(tmp_path):
    path = write(tmp_path, f"plant,line,week\n4,2,17\n4,2,18\n{HEADER}{BODY}")
    assert treegen.train(path, label="Fault").origin.rows == 30
    assert read_table(path, header_row=4).names == ["weight", "shift", "fault"]
    with pytest.raises(TreegenError, match=r"from line 1 as utf-8\. --header-row"):
        treegen.train(path, label="defect")
    with pytest.raises(TreegenError, match=r"Row 99 of .* is blank"):
        read_table(path, header_row=99)


def test_r_writes_row_names_and_a_bare_na(tmp_path):
    lines = [f'"r{n}" {a} "{b}" "{c}"\n' for n, (a, b, c) in enumerate(ROWS)]
    text = '"weight" "shift" "fault"\n' + "".join(lines) + '"last" 1 "day" NA\n'
    tree = treegen.train(write(tmp_path, text))
    assert (tree.classes, tree.origin.rows) == (("no", "yes"), 30)
    assert [column.name for column in tree.columns] == ["weight"]
    quoted = read(tmp_path, text.replace("NA", '"NA"'))
    assert quoted.schema[-1].values == ("NA", "no", "yes")


def test_single_quotes(tmp_path):
    text = "kind,y\n" + "'a, b','no'\n'it''s','yes'\n'c','yes'\n'd','no'\n" * 4
    assert read(tmp_path, text).schema[0].values == ("a, b", "c", "d", "it's")
    module = {}
    exec(treegen.generate(treegen.train(write(tmp_path, text))), module)
    rows = list(csv.DictReader(io.StringIO(text)))[1:4]
    assert list(map(module["predict"], rows)) == ["yes", "yes", "no"]


def workbook(tmp_path, merged=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    for cells in merged:
        sheet.merge_cells(cells)
    book.save(tmp_path / "t.xlsx")
    return tmp_path / "t.xlsx"


def test_the_sheet_is_the_one_that_holds_the_names(tmp_path):
    path = workbook(
        tmp_path,
        Key=[["name", "meaning"], ["fault", "it broke"], ["weight", "in kg"]],
        Costs=[["year", "cost"], [2023, 5], [2024, 6]],
        Runs=[[], [None, "Plant 4"], *([None, *r] for r in [HEADER.split(","), *ROWS])],
    )
    tree = treegen.train(path, label="fault")
    assert tree.origin.rows == 30
    assert treegen.evaluate(tree, path).accuracy == 1
    assert len(read_table(path, sheet="Runs", header_row=3)) == 30
    with pytest.raises(TreegenError, match="from row 3 of the sheet 'Runs'"):
        treegen.train(path, label="defect")


@pytest.mark.parametrize("label", [None, "fault"])
@pytest.mark.parametrize(
    "notes",
    [
        [["Read me"], ["Target", "fault", "no or yes"], ["Codes", "fault", "0, 1"]],
        [["column", "type"], ["fault", "text"], ["shift", "text"], ["id", "text"]],
    ],
)
def test_notes_on_the_columns_are_not_the_table(tmp_path, notes, label):
    path = workbook(tmp_path, Notes=notes, Runs=[HEADER.strip().split(","), *ROWS])
    assert treegen.train(path, label=label).origin.rows == 30


def test_of_two_like_sheets_the_first_is_read(tmp_path):
    names = HEADER.strip().split(",")
    path = workbook(tmp_path, May=[names, *ROWS[10:20]], June=[names, *ROWS])
    assert treegen.train(path, label="fault").origin.rows == 10


def test_merged_cells_take_the_value_of_their_range(tmp_path):
    rows = [
        ["Sales"],
        ["site", "low", "high", "y"],
        ["north", 1, 2, "a"],
        [None, 3, None, "b"],
        ["Second half"],
        ["south", 5, 6, "a"],
        [None, 7, 8, "b"],
    ]
    merged = ["A1:D1", "A3:A4", "B4:C4", "A5:D5", "A6:A7"]
    table = read_table(workbook(tmp_path, merged, Data=rows))
    assert values_of(table, 0) == ["north", "north", "south", "south"]
    assert values_of(table, 2) == [2, 3, 6, 8]


def test_opendocument(tmp_path):
    cell = '<table:table-cell office:value-type="string" office:string-value="{}">'
    cell += "</table:table-cell>"
    rows = ("".join(map(cell.format, row)) for row in ("xy", "ap", "bq", "ap"))
    table = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    with zipfile.ZipFile(tmp_path / "t.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr(
            "content.xml", f'<table:table table:name="a">{table}</table:table>'
        )
    assert values_of(read_table(tmp_path / "t.ods")) == ["a", "b", "a"]


def test_a_serial_number_that_the_sheet_marks_is_a_date(tmp_path):
    path = workbook(tmp_path, Data=[["day", "y"], [45292, "a"], [45293.5, "b"]])
    book = openpyxl.load_workbook(path)
    book.active["A2"].number_format = "[$-409]d\\-mmm\\-yy;@"
    book.active["A3"].number_format = "dd/mm/yyyy hh:mm"
    book.save(path)
    clean = read(tmp_path, "day,y\n2024-01-01,a\n2024-01-02 12:00:00,b\n")
    assert contents(read_table(path)) == contents(clean)


CODED = pd.DataFrame(
    {
        "sex": [2, 1, 2, 1],
        "score": [1, 5, 3, 2],
        "day": [date(2024, 1, n) for n in range(1, 5)],
    }
)
LABELS = {"sex": {1: "male", 2: "female"}, "score": {1: "worst", 5: "best"}}


@pytest.mark.parametrize("write_file", [pyreadstat.write_dta, pyreadstat.write_sav])
def test_value_labels(tmp_path, write_file):
    write_file(CODED, tmp_path / "t", variable_value_labels=LABELS)
    table = read_table(tmp_path / "t")
    assert values_of(table, 0) == ["female", "male", "female", "male"]
    assert values_of(table, 1) == [1, 5, 3, 2]
    assert table.schema[2].kind == "date"
    assert values_of(read_table(tmp_path / "t", numeric="sex")) == [2, 1, 2, 1]
    # By chance, every score of these rows has a label.
    write_file(CODED[:2], tmp_path / "new", variable_value_labels=LABELS)
    tree = saved(tmp_path, "score,y\n1,a\n2,a\n4,b\n5,b\n")
    assert answers(run("predict", tree, tmp_path / "new")) == ["a", "b"]


@pytest.mark.parametrize(
    ("format", "display", "number", "moment"),
    [
        ("dta", "%tdDD/NN/CCYY", 366, "1961-01-01"),
        ("dta", "%td", 99_999_999, "9999-12-31"),
        ("dta", "%-td", -1, "1959-12-31"),
        ("dta", "%tcDDmonCCYY_HH:MM", 86_461_000, "1960-01-02 00:01:01"),
        ("dta", "%tw", 53, "1961-01-08"),
        ("dta", "%tm", 14, "1961-03-01"),
        ("dta", "%tmCCYY", -1, "1959-12-01"),
        ("dta", "%tq", 7, "1961-10-01"),
        ("dta", "%th", 3, "1961-07-01"),
        ("xport", "MONYY7.", 31, "1960-02-01"),
        ("xport", "YYQ6.", 366, "1961-01-01"),
        ("xport", "DATE9.", 366, "1961-01-01"),
        ("xport", "DTMONYY7.", 86_400, "1960-01-02"),
        ("xport", "DTDATE9.", 366 * 86_400, "1961-01-01"),
        ("sav", "MOYR8", 12_219_379_200, "1970-01-01"),
        ("sav", "ADATE10", 12_219_379_200, "1970-01-01"),
    ],
)
def test_a_number_that_is_shown_as_a_date_is_one(
    tmp_path, format, display, number, moment
):
    frame = pd.DataFrame({"x": [number, None], "y": [7.0, 8.0]})
    write_file = getattr(pyreadstat, f"write_{format}")
    write_file(frame, tmp_path / "t", variable_format={"x": display})
    table = read_table(tmp_path / "t")
    assert table.frame["x"].tolist() == [pd.Timestamp(moment), pd.NaT]
    assert table.frame["y"].tolist() == [7, 8]


def test_times_in_a_statistics_file(tmp_path):
    frame = pd.DataFrame({"x": [30_600.0, 90_000.0, None], "y": [-5.0, 1e7, 0]})
    formats = {"x": "TIME8", "y": "DTIME12"}
    pyreadstat.write_sav(frame, tmp_path / "t", variable_format=formats)
    table = read_table(tmp_path / "t")
    assert values_of(table, 0) == ["08:30:00", "25:00:00", None]
    assert values_of(table, 1) == [-5, 1e7, 0]


def test_missing_codes_and_transport_files(tmp_path):
    pyreadstat.write_sav(CODED, tmp_path / "t.sav", missing_ranges={"score": [5]})
    assert values_of(read_table(tmp_path / "t.sav"), 1) == [1, None, 3, 2]
    pyreadstat.write_xport(CODED, tmp_path / "t.xpt")
    assert values_of(read_table(tmp_path / "t.xpt"), 1) == [1, 5, 3, 2]
    with pytest.raises(TreegenError, match="Cannot read"):
        read(tmp_path, (tmp_path / "t.sav").read_bytes()[:200])
