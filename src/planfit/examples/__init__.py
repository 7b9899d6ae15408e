"""The files that the tutorials start from. They are part of the package, so that no tutorial needs a clone."""

from importlib.resources import files

from planfit.files import PathLike, staged, write_texts

_NAMES = ("simulated-tower.csv", "simulated-keys.csv", "levels.txt")


def write_examples(folder: PathLike, overwrite: bool = False) -> None:
    """Write the tutorials' files.

    `simulated-tower.csv` is a log of Tower of London moves, `levels.txt` holds four Sokoban levels, and
    `simulated-keys.csv` is a log of key presses in them. The people in both logs are simulated.

    Args:
        folder: The folder to write.
        overwrite: Replace files that exist.
    """
    with staged(folder, overwrite, folder=True) as draft:
        write_texts(draft, {name: files().joinpath(name).read_text("utf-8") for name in _NAMES})
