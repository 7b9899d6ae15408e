import datetime
import gzip
import io
import json
import zipfile
from compression import zstd
from functools import reduce

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
import towerlog
from pyarrow import parquet

import planfit
from planfit.studies.cells import delimited, sheet, unpacking, workbook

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
        ("log.jsonl", lambda path: path.write_text("{}\n" * 5_000_003), "5,000,000 rows"),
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
    monkeypatch.delattr(delimited, "Column")
    monkeypatch.delattr(workbook, "CalamineWorkbook")
    with pytest.raises(planfit.TooLargeError, match=limit):
        steps(tmp_path / name)


def test_commas_within_quotes_are_no_columns(tmp_path):
    LOG.assign(mouse="1," * 2000).to_csv(tmp_path / "log.csv", index=False)
    assert set(steps(tmp_path / "log.csv")["mouse"]) == {"1," * 2000}


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return content.getvalue()


@pytest.mark.parametrize("ending", ["gz", "bz2", "xz", "zip", "tar.gz"])
def test_a_packed_log_is_read(ending, clean, tmp_path):
    member = {"method": "tar", "mode": "w:gz", "archive_name": "log.csv"} if "tar" in ending else "infer"
    LOG.to_csv(tmp_path / f"log.csv.{ending}", index=False, compression=member)
    pd.testing.assert_frame_equal(steps(tmp_path / f"log.csv.{ending}")[COMPARED], clean)


def test_an_archive_is_as_its_folder_and_may_lie_beside_its_files(clean, tmp_path):
    members = {"__MACOSX/data/._log.csv": b"\0", "data/photo.png": b"\0"}
    for person, rows in LOG.groupby("participant"):
        members[f"data/{person}/log.csv.zst"] = zstd.compress(rows.drop(columns="participant").to_csv().encode())
    (tmp_path / "data.zip").write_bytes(zipped(members))
    pd.testing.assert_frame_equal(steps(tmp_path / "data.zip")[COMPARED], clean)
    sheet_per_person(tmp_path)
    (tmp_path / "data.zip").write_bytes(zipped({"log.xlsx": (tmp_path / "log.xlsx").read_bytes()}))
    for source in (tmp_path, tmp_path / "data.zip"):
        pd.testing.assert_frame_equal(steps(source)[COMPARED], clean)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("log.csv.gz", gzip.compress(b"a" * 2**21), "limit of 1 MB"),
        ("log.zip", zipped({f"{n}.csv": b"a" * 2**19 for n in range(3)}), "limit of 1 MB"),
        ("log.zip", reduce(lambda inner, _: zipped({"a.zip": inner}), range(6), b""), "limit of 4 times"),
        ("log.csv.gz", gzip.compress(b"a,b\n" * 99)[:-9], "log.csv.gz cannot be unpacked"),
        ("log.zip", b"a,b\n", "log.zip cannot be unpacked"),
    ],
    ids=range(5),
)
def test_a_packed_file_that_is_too_large_or_broken_is_refused(name, content, message, tmp_path, monkeypatch):
    for module in (sheet, unpacking):
        monkeypatch.setattr(module, "MAX_FILE_MB", 1)
    (tmp_path / name).write_bytes(content)
    with pytest.raises(planfit.PlanfitError, match=message):
        steps(tmp_path / name)


def test_joined_tables_may_differ_in_their_columns(clean, tmp_path):
    first, second, third = (rows for _, rows in LOG.groupby("participant"))
    parts = first, second[second.columns[::-1]].assign(task_note="x"), third.assign(attempt=1, age=30)
    (tmp_path / "log.csv").write_text("".join(part.to_csv(index=False) for part in parts))
    pd.testing.assert_frame_equal(steps(tmp_path / "log.csv")[COMPARED], clean)


def test_jspsych_as_a_workbook_and_with_one_result_cut_among_others(root, tmp_path):
    whole = (root / "tests/studies/awkward/jspsych-cut-upload/results/whole.json").read_text().strip()
    (tmp_path / "all.txt").write_text("\n".join([whole, whole[:300], whole.replace("p1", "p2")]))
    expected = planfit.import_study("jspsych", tmp_path / "all.txt", skip_invalid=True).steps
    assert expected["participant"].tolist() == ["p1"] * 4 + ["p2"] * 4
    table = pd.DataFrame(json.loads(whole))
    table[["task", "events"]] = table[["task", "events"]].map(json.dumps)
    table.to_excel(tmp_path / "data.xlsx", startrow=2)
    assert planfit.import_study("jspsych", tmp_path / "data.xlsx").steps.equals(expected[:4])


@pytest.mark.parametrize("row", [1, 2, 30])
def test_a_row_wider_than_the_header_is_a_fault_unless_the_rest_is_empty(row, clean, tmp_path):
    lines = LOG.to_csv(index=False).splitlines()
    lines[row] += ",,"
    (tmp_path / "log.csv").write_text("\n".join(lines))
    pd.testing.assert_frame_equal(steps(tmp_path / "log.csv")[COMPARED], clean)
    lines[row] += "x"
    (tmp_path / "log.csv").write_text("\n".join(lines))
    with pytest.raises(planfit.PlanfitError, match=f"row {row + 1}: it has more cells"):
        steps(tmp_path / "log.csv")
