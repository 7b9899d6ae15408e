import json
import os
from pathlib import Path
from typing import NamedTuple

import pytest

from planfit.cli.main import main

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def public_data():
    """The folder of public data, which the repository does not hold."""
    folder = os.environ.get("PLANFIT_TEST_DATA")
    if folder and Path(folder).is_dir():
        return Path(folder).resolve()
    reason = "needs the public data: set PLANFIT_TEST_DATA to its folder"
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


class Run(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    """Run a planfit command in this process."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Run(stop.value.code or 0, *capsys.readouterr())

    return run
