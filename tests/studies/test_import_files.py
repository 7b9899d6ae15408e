import datetime
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
import towerlog
from pyarrow import parquet

import planfit
from planfit.studies.cells import delimited, workbook

LOG = towerlog.whole_moves()[["participant", "trial", "step", "start", "goal", "from", "to", "time_ms"]]
COMPARED = ["participant", "trial", "task", "step", "action", "time_ms"]


def steps(path, **options):
    return planfit.import_study("table", path, pegs=(3, 2, 1), **options).steps


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    LOG.to_csv(path := tmp_path_factory.mktemp("clean") / "log.csv", index=False)
    return steps(path)[COMPARED]


def german(folder):
    log = LOG.drop(columns="time_ms").assign(**{"Time (s)": LOG["time_ms"] / 1000}).rename(columns=str.upper)
    (folder / "log.csv").write_text("Türme; Mai\n\n" + log.to_csv(sep=";", decimal=",", index=False), "cp1252")


def file_per_person(folder):
    for (person, rows), encoding in zip(LOG.groupby("participant"), ("utf-16", "utf-8-sig", "utf-8"), strict=True):
        rows.drop(columns="participant").to_csv(folder / f"{person}.tsv", sep="\t", index=False, encoding=encoding)
    (folder / "notes.txt").write_text("The second trial was interrupted.")


def workbook_with_notes(folder):
    with pd.ExcelWriter(folder / "log.xlsx", engine="openpyxl") as book:
        pd.DataFrame({"participant": ["007"], "age": [30]}).to_excel(book, sheet_name="People", index=False)
        LOG.astype({"trial": float, "to": float}).to_excel(book, sheet_name="Log", index=False, startrow=2, startcol=1)
        book.sheets["Log"]["A1"] = "Tower data"
        book.sheets["Log"].merge_cells("B4:B6")


def sheet_per_person(folder):
    with pd.ExcelWriter(folder / "log.xlsx", engine="openpyxl") as book:
        for person, rows in LOG.groupby("participant"):
            rows.drop(columns="participant").to_excel(book, sheet_name=person, index=False)


def typed_parquet(folder):
    log = LOG.astype({"participant": "category", "from": float}).assign(empty=None, path=[[1, 2]] * len(LOG))
    log.to_parquet(folder / "log.parquet", row_group_size=7)


@pytest.mark.parametrize("save", [german, file_per_person, workbook_with_notes, sheet_per_person, typed_parquet])
def test_files_as_people_save_them_give_the_same_study(save, clean, tmp_path):
    save(tmp_path)
    pd.testing.assert_frame_equal(steps(tmp_path)[COMPARED], clean)


def test_a_workbooks_dates_ids_and_errors(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["subject", "trial", "from", "to", "timestamp", "day", "score"])
    for second, pegs in ((1.25, [1, 3]), (4, [3, 1])):
        stamp = datetime.datetime(2027, 1, 4, 9) + datetime.timedelta(seconds=second)
        book.active.append([7.0, 1, *pegs, stamp, stamp.date(), "#DIV/0!"])
    book.save(tmp_path / "log.xlsx")
    found = steps(tmp_path / "log.xlsx", start="RG|B|", goal="R|BG|")
    assert found[["participant", "time_ms", "day", "score"]].iloc[1].tolist() == ["7", 2750, "2027-01-04", "#DIV/0!"]


def test_a_copy_of_the_data_is_not_read_twice(tmp_path):
    with pd.ExcelWriter(tmp_path / "log.xlsx", engine="openpyxl") as book:
        for name in ("Raw", "Copy"):
            LOG.to_excel(book, sheet_name=name, index=False)
    with pytest.raises(planfit.PlanfitError, match=r"sheet 'Copy', row 2: .* also in .*sheet 'Raw'"):
        steps(tmp_path / "log.xlsx")
    assert len(steps(tmp_path / "log.xlsx", sheet="raw")) == len(LOG)


@pytest.mark.parametrize("name", ["log.xlsx", "log.parquet", "log.xls"])
def test_a_broken_file_is_named(name, tmp_path):
    (tmp_path / name).write_text("participant,trial\n")
    with pytest.raises(planfit.PlanfitError, match=name):
        steps(tmp_path / name)


def stray_cell(path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["ZZ1000000"] = "participant", "oops"
    book.save(path)


def repeated_text(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/sharedStrings.xml", f"<sst><si><t>{'x' * 30_000}</t></si></sst>")
        rows = "".join(f'<row><c r="A{row}" t="s"><v>0</v></c></row>' for row in range(1, 20_000))
        book.writestr("xl/worksheets/sheet1.xml", rows)


def parquet_of(cells):
    return lambda path: parquet.write_table(pa.table({"participant": cells()}), path)


@pytest.mark.parametrize(
    ("name", "write", "limit"),
    [
        ("log.csv", lambda path: path.write_text("a\n" * 5_000_002), "5,000,000 rows"),
        ("log.csv", lambda path: path.write_text("a,b\n1,2\n" + "1," * 1000), "1,000 columns"),
        ("log.csv", lambda path: path.write_text("a," * 900 + "\n1" * 200_000), "100,000,000 cells"),
        ("log.xlsx", stray_cell, "20,000,000 cells"),
        ("log.xlsx", repeated_text, "512 MB"),
        ("log.parquet", parquet_of(lambda: pa.nulls(5_000_001)), "5,000,000 rows"),
        (
            "log.parquet",
            parquet_of(lambda: pa.DictionaryArray.from_arrays(np.zeros(9999, int), ["x" * 10**5])),
            "512 MB",
        ),
    ],
)
def test_an_oversize_log_is_refused_before_it_is_loaded(name, write, limit, tmp_path, monkeypatch):
    write(tmp_path / name)
    monkeypatch.delattr(delimited, "pd")
    monkeypatch.delattr(workbook, "CalamineWorkbook")
    with pytest.raises(planfit.TooLargeError, match=limit):
        steps(tmp_path / name)


def test_commas_within_quotes_are_no_columns(tmp_path):
    LOG.assign(mouse="1," * 2000).to_csv(tmp_path / "log.csv", index=False)
    assert set(steps(tmp_path / "log.csv")["mouse"]) == {"1," * 2000}
