"""No command harms its input, writes a result after being stopped, or leaves a mess."""

import re
import shutil
import signal
import subprocess
import sys

import pytest
import typer
from sklearn.neural_network import MLPClassifier

import planfit
from planfit.cli.main import app


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "command",
    [
        "simulate m.json S --out S",
        "simulate m.json S --out link",
        "predict m.json S --out S/steps.csv",
        "predict m.json S --out m.json",
        "fit S --model chance --out S/domain.pddl",
        "structure S --out S/problems/21-11.pddl",
        "import table raw/trials.csv --pegs 3,2,1 --time seconds --out raw",
    ],
)
def test_no_command_replaces_what_it_read(command, cli, root, study_folder, fitted, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(study_folder, "S")
    (tmp_path / "link").symlink_to("S")
    (tmp_path / "raw").mkdir()
    shutil.copy(root / "src/planfit/examples/simulated-tower.csv", "raw/trials.csv")
    planfit.save_model(fitted("no-undo"), "m.json")
    before = contents(tmp_path)
    run = cli(*command.split(), "--overwrite")
    assert run.status == 2 and "which is one of its inputs" in run.err
    assert contents(tmp_path) == before


def test_results_may_go_beside_the_input(cli, study_folder, tmp_path):
    shutil.copytree(study_folder, tmp_path / "S")
    assert cli("compare", tmp_path / "S", "--models", "chance", "--out", tmp_path / "S", "--overwrite").status == 0


@pytest.mark.parametrize("out", ["file/model.json", "x" * 300, "/proc/planfit/model.json"])
def test_an_unwritable_output_is_found_before_the_fit(out, cli, study_folder, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setattr(planfit.Model, "fit", lambda *_: pytest.fail("the fit began"))
    run = cli("fit", study_folder, "--model", "chance", "--out", tmp_path / out)
    assert run.status == 2 and "Cannot write" in run.err


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("command", [["fit", "--model", "cloning"], ["compare", "--models", "cloning"]])
def test_a_stop_that_a_library_swallows_still_stops(command, stop, cli, study_folder, tmp_path, monkeypatch, request):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits "ignore"
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    monkeypatch.setattr(MLPClassifier, "_update_no_improvement_count", lambda *_: signal.raise_signal(stop))
    run = cli(*command, study_folder, "--workers", 1, "--out", tmp_path / "out")
    assert (run.status, run.out) == (130, "") and not list(tmp_path.iterdir())


def test_so_does_one_that_a_users_model_swallows(study, request):
    class Deaf:
        def fit(self, study, train):
            try:
                signal.raise_signal(signal.SIGINT)
            except KeyboardInterrupt:
                self.half_trained = True

        def predict(self, study):
            return 1 / study.decisions.option_count[study.decisions.owner]

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    with pytest.raises(KeyboardInterrupt):
        planfit.compare(study, [Deaf()], workers=1)
    assert len(planfit.compare(study, ["chance"]).models) == 1


@pytest.mark.parametrize("stop", ["SIGTERM", "SIGKILL"])
def test_a_killed_import_leaves_no_hidden_folder(stop, cli, root, tmp_path):
    arguments = ["import", "table", str(root / "src/planfit/examples/simulated-tower.csv"), "--pegs", "3,2,1"]
    arguments += ["--time", "seconds", "--out", str(tmp_path / "study")]
    script = f"""import signal, planfit.studies.folder as folder
from planfit.cli.main import main
folder.write_table = lambda *_: signal.raise_signal(signal.{stop})
main({arguments!r})"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode in (130, -signal.SIGKILL)
    assert stop == "SIGKILL" or not any(tmp_path.iterdir())
    assert cli(*arguments).status == 0
    assert [path.name for path in tmp_path.iterdir()] == ["study"]


def test_help_shows_no_types_or_braces(cli):
    def commands(group, path=()):
        yield path
        for name, command in getattr(group, "commands", {}).items():
            yield from commands(command, (*path, name))

    for path in commands(typer.main.get_command(app)):
        shown = cli(*path, "--help").out
        assert not re.search(r"<(bool|str|int|float|path)|Usage:.*[{}]", shown), shown
    assert "import [OPTIONS] FORMAT SOURCE" in cli("import", "--help").out


def test_an_imported_study_keeps_its_identity_and_spares_its_source_in_python_too(root, tmp_path):
    shutil.copy(root / "src/planfit/examples/simulated-tower.csv", tmp_path / "trials.csv")
    before = contents(tmp_path)
    study = planfit.import_study("table", tmp_path / "trials.csv", pegs=(3, 2, 1), time="seconds")
    rest = planfit.exclude(study, "trial = 1")
    assert len(rest.steps) < len(study.steps) and rest.settings["study_id"] == study.settings["study_id"]
    for each in (study, rest):
        with pytest.raises(planfit.PlanfitError, match="which is one of its inputs"):
            each.save(tmp_path, overwrite=True)
    assert contents(tmp_path) == before
    for _ in range(2):
        rest.save(tmp_path / "study", overwrite=True)
    assert planfit.load_study(tmp_path / "study").settings["study_id"] == study.settings["study_id"]
