"""Studies and models that were saved in each format must open, and predict as they did, in every later release.

Each archive holds simulated studies, models fitted to them, and the probabilities that those gave. Never remake one.
"""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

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
