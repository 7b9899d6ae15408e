"""Studies, models and experiment databases of each format must open, and give what they did, in every later release.

Each archive holds simulated studies, models fitted to them, and the probabilities that those gave. Never remake one.
"""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from lab import TOWER_MOVES

import planfit


@pytest.mark.parametrize("archive", sorted(Path(__file__).parent.glob("*.zip")), ids=lambda path: path.stem)
def test_stored_models_predict_as_they_did(archive, tmp_path):
    shutil.unpack_archive(archive, tmp_path)
    models = sorted(tmp_path.glob("*/*.json"))
    assert len(models) >= 9
    for file in models:
        found = planfit.load_model(file).predict(planfit.load_study(file.parent / "study"))["probability"]
        np.testing.assert_allclose(
            found, pd.read_csv(file.with_suffix(".csv"))["probability"], atol=1e-6, err_msg=file.name
        )


@pytest.mark.parametrize("dump", sorted(Path(__file__).parent.glob("experiment-?.sql")), ids=lambda path: path.stem)
def test_stored_experiments_export_whole(dump, tmp_path):
    with closing(sqlite3.connect(tmp_path / "data.sqlite")) as database:
        database.executescript(dump.read_text("utf-8"))
    study = planfit.export_experiment(tmp_path, tmp_path / "study")
    assert study.steps["action"].tolist() == [action for _, action in TOWER_MOVES]
    assert pd.read_csv(tmp_path / "study/answers.csv")["answer"].tolist() == ["2", "By looking"]
    assert f"'{study.settings['study_id']}'" in dump.read_text("utf-8")


def test_exporting_again_keeps_the_researchers_settings_and_a_backup_spares_a_database(tmp_path):
    with closing(sqlite3.connect(tmp_path / "data.sqlite")) as database:
        database.executescript((Path(__file__).parent / "experiment-1.sql").read_text("utf-8"))
    planfit.export_experiment(tmp_path, tmp_path / "study")
    with (tmp_path / "study/study.toml").open("a") as file:
        file.write('covariates = ["condition"]\n')
    planfit.export_experiment(tmp_path, tmp_path / "study", overwrite=True)
    assert list(planfit.load_study(tmp_path / "study").decisions.covariates) == ["condition"]
    with pytest.raises(planfit.PlanfitError, match="never replaces"):
        planfit.backup_experiment(tmp_path, tmp_path / "data.sqlite", overwrite=True)
