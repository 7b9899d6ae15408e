import numpy as np
import pytest
from corridor import walks
from mazewalks import rescue_study

import planfit
from planfit.report import viewer
from planfit.studies.tables import read_table


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def download(page, name):
    with page.expect_download() as started:
        page.get_by_label(f"Download {name}").first.click()
    return started.value.path()


@pytest.mark.parametrize("size", ["laptop", "phone"])
def test_the_page_fits_and_odd_names_stay_text(read, report, odd_study, size):
    page = read(report, size)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert texts(page, "h1") == ["SIMULATED data: <b>Odd</b> & $names$"]
    names = set(odd_study.steps["participant"])
    assert {name.strip() for name in texts(page, "#table-participant_scores td:first-child")} == names
    assert set(texts(page, "#v-person option")) == names


def test_tables_sort_by_keyboard_and_files_download(read, report, tmp_path):
    page, table = read(report), "#table-participant_scores"
    page.locator(table).get_by_role("button", name="Mean total").focus()
    expected = list(report.tables["participant_scores"].sort_values("mean_total_ms")["participant"])
    for order in (expected, expected[::-1]):
        page.keyboard.press("Enter")
        assert texts(page, f"{table} td:first-child") == order
    report.save(tmp_path / "folder")
    for name in ("participant_scores.csv", "calibration.svg"):
        assert download(page, name).read_bytes() == (tmp_path / "folder" / name).read_bytes()
    assert "=1+1" in set(read_table(download(page, "decisions.csv"), ["participant"])["participant"])


def test_the_viewer_shows_held_out_and_fitted_predictions_for_what_they_are(read, report, odd_study):
    page, comparison = read(report), report.comparison
    model = comparison.fitted("replanner")
    options = model.predict(odd_study).assign(held_out=comparison.predictions["replanner"])
    beliefs = report.tables["replanner_replanning"].set_index(["participant", "trial", "step"])
    for source, column in (("Held out", "held_out"), ("Fitted", "probability")):
        rows = options[(options["held_out"].notna() == (column == "held_out")) & (options["step"] == 3)]
        who, trial = rows.iloc[-1][["participant", "trial"]]
        rows = rows[(rows["participant"] == who) & (rows["trial"] == trial)]
        page.select_option("#v-person", label=who)
        page.select_option("#v-trial", index=int(trial) - 1)
        page.get_by_role("button", name="Next").click()
        for key in ("ArrowRight", "ArrowRight", "ArrowLeft"):
            page.keyboard.press(key)
        assert page.inner_text("#v-place").startswith("Decision 3 of")
        assert page.inner_text("#v-source").startswith(source)
        shown = [float(text.strip("<>%")) for text in texts(page, "#v-options .value, #v-replanning")]
        belief = beliefs.loc[who, trial, 3]
        np.testing.assert_allclose(shown, [*(100 * rows[column]), 100 * belief["replanning"]], atol=1.01)
        _, ball, place, _ = rows["option"][rows["chosen"] == 1].item().split()
        assert texts(page, "#v-options .chosen .label") == [f"pick up {ball} from {place[:-1]}✓ chosen"]
        assert page.inner_text("#v-pause") == f"{belief['time_ms'] / 1000 + 1e-9:.2f} s"
    page.select_option("#v-model", label="optimal")
    assert page.inner_text("#v-source").startswith("No prediction")
    page.locator("#v-slider").press("End")
    assert page.inner_text("#v-place") == "End: solved"
    assert page.get_attribute("#v-board img", "src") == page.get_attribute("#v-goal img", "src")


def test_any_domain_shows_its_atoms_even_for_one_untimed_trial(read):
    page = read(planfit.make_report(walks("a-b b-c b-e", "c", "abebc"), ["no-undo", "chance"], folds=2))
    assert "no thinking times" in page.inner_text("#findings") and "Only one participant" in page.inner_text(
        "#findings"
    )
    page.get_by_role("button", name="Next").click()
    assert (texts(page, "#v-board ins"), texts(page, "#v-board del")[0][2:]) == (["+ (at b)"], "(at a)")
    assert texts(page, "#v-options .label") == ["(go b a)", "(go b c)", "(go b e)✓ chosen"]
    assert (page.inner_text("#v-goal"), page.inner_text("#v-pause")) == ("(at c)", "not timed")
    page.locator("#v-slider").press("End")
    assert page.inner_text("#v-goal") == "(at c) ✓"


def glyphs(page):
    """The board's signs by row and column."""
    found = page.eval_on_selector_all(
        "#v-board .glyph", "all => all.map(t => [t.getAttribute('y') - 0.5, t.getAttribute('x') - 0.5, t.textContent])"
    )
    return {(row, column): text for row, column, text in found}


def test_sokoban_is_a_grid(read, no_figures, tmp_path):
    (tmp_path / "level.txt").write_text("######\n#@ $.#\n######\n")
    problems = planfit.sokoban_problems(planfit.read_levels(tmp_path / "level.txt"))
    tasks = planfit.TaskSet.from_texts(planfit.sokoban_domain(), problems)
    page = read(
        planfit.make_report(planfit.Replanner.example(tasks).simulate(planfit.Design.random(tasks, 5, 1)), "chance")
    )
    assert glyphs(page) == {(2, 4): "□", (2, 5): "○"} and "row 2, column 2" in page.get_attribute(
        "#v-board svg", "aria-label"
    )
    page.locator("#v-slider").press("End")
    assert glyphs(page) == {(2, 5): "✓"} and "row 2, column 4" in page.get_attribute("#v-board svg", "aria-label")


def test_a_rescue_maze_shows_what_was_seen_and_saved(read, no_figures, tmp_path):
    study = rescue_study(tmp_path / "maze", "time: 60\nV###?\n..S..", "llu!", "rrllllu!")
    page = read(planfit.make_report(study, ["nearest", "chance"], folds=2))
    assert glyphs(page) == {(1, 1): "?", (2, 3): "S"}
    assert texts(page, "#v-options .label") == ["A: look from r2c1✓ chosen", "B: look from r2c5"]
    page.get_by_role("button", name="Next").click()
    assert glyphs(page)[1, 1] == "+" and texts(page, "#v-options .chosen .label") == ["A: rescue at r1c1✓ chosen"]
    page.get_by_role("button", name="Next").click()
    assert glyphs(page)[1, 1] == "✓"


def test_a_viewer_that_holds_a_sample_says_so(read, no_figures, study, monkeypatch):
    monkeypatch.setattr(viewer, "MAX_BYTES", 9_000)
    page, count = read(planfit.make_report(study, "chance", repeats=1)), 0
    for number in range(page.locator("#v-person option").count()):
        page.select_option("#v-person", index=number)
        count += page.locator("#v-trial option").count()
    assert 1 < count < 96 and f"random sample of {count} of the 96 trials" in page.inner_text("#viewer")


def test_the_notebooks_frame_works(read, report):
    page = read(report).context.new_page()
    page.set_content(report._repr_html_())
    frame = page.frame_locator("iframe")
    frame.get_by_role("link", name="Viewer").click()
    frame.get_by_role("button", name="Next").click()
    assert frame.locator("#v-place").inner_text().startswith("Decision 2 of") and len(repr(report)) < 100


def test_the_real_maze_data(read, no_figures, mst):
    made = planfit.make_report(mst(1), ["steps", "chance"], repeats=1)
    page = read(made, "phone")
    assert len(made.html.encode()) < 10e6 and "it repeats an earlier trial" in page.inner_text("#data")
    assert "E" in glyphs(page).values() and "Kryven" in page.inner_text("#methods")
