"""`planfit score`."""

from typer import Typer

app = Typer()
