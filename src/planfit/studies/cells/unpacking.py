"""The files that a source holds: itself, those of a folder, and those that are compressed or in an archive."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator
from compression import zstd
from contextlib import AbstractContextManager
from pathlib import Path, PurePath, PurePosixPath
from typing import IO, NamedTuple

from planfit.errors import PlanfitError, TooLargeError
from planfit.files import MAX_FILE_MB, PathLike, decoded, opened
from planfit.progress import note
from planfit.studies.cells.sheet import check_size
from planfit.wording import first_few

MAX_PACKED_FILES = 100_000
MAX_NESTING = 4

_COMPRESSED: dict[str, Callable] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open, ".zst": zstd.open}
_ZIP, _TAR = (".zip", ".jrzip"), (".tar", ".tgz")
ARCHIVE_ENDINGS = (*_ZIP, *_TAR)
_PACKED = (*_COMPRESSED, *ARCHIVE_ENDINGS)
# zipfile raises RuntimeError for a password, and its subclass NotImplementedError for a method that it lacks.
_BROKEN = (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zstd.ZstdError)
_BROKEN_ARCHIVE = (zipfile.BadZipFile, tarfile.TarError)


class DataFile(NamedTuple):
    place: str
    """Its path, which for an unpacked file goes on inside the archive."""
    name: PurePath
    """Its path within the source, as if everything had been unpacked where it lies."""
    content: bytes | None = None
    """Of an unpacked file. Any other is read from `place`."""

    @classmethod
    def at(cls, path: PathLike) -> DataFile:
        return cls(str(path), PurePath(Path(path).name))

    @property
    def ending(self) -> str:
        return self.name.suffix.lower()

    def open(self) -> AbstractContextManager[IO[bytes]]:
        return opened(self.place) if self.content is None else io.BytesIO(self.content)

    def read(self) -> bytes:
        with self.open() as file:
            return file.read()

    def text(self) -> str:
        return decoded(self.read(), self.place)


def data_files(source: Path, endings: Collection[str]) -> list[DataFile]:
    """The file itself, or those with these endings within a folder or an archive. Nothing is written to disk."""
    unpacker = _Unpacker(source, endings)
    if not source.is_dir():
        return list(unpacker.files_of(DataFile.at(source)))
    found = [DataFile(str(path), path.relative_to(source)) for path in sorted(source.rglob("*")) if path.is_file()]
    found = [file for file in found if unpacker.wants(file.name)]
    plain = [file for file in found if file.ending not in _PACKED]
    unpacker.count(sum(Path(file.place).stat().st_size for file in plain))
    return _without_unpacked_copies([inner for file in found for inner in unpacker.files_of(file)], plain)


def _without_unpacked_copies(files: list[DataFile], plain: list[DataFile]) -> list[DataFile]:
    """People unpack an archive and leave it beside its files."""
    if len(files) == len(plain):
        return files
    loose = {(file.name.name, hash(file.read())) for file in plain}
    copies = {
        file.place for file in files if file.content is not None and (file.name.name, hash(file.content)) in loose
    }
    if copies:
        note(f"Passed over packed copies of files that lie beside them: {first_few(sorted(copies))}.")
    return [file for file in files if file.place not in copies]


class _Unpacker:
    """Counts the bytes as they come out, since an archive's own account of its size may be wrong."""

    def __init__(self, source: Path, endings: Collection[str]) -> None:
        self._source, self._endings = source, endings
        self._bytes = self._members = 0

    def wants(self, name: PurePath) -> bool:
        """Hidden files and Excel's lock files are no data."""
        if name.suffix.lower() in _COMPRESSED:
            return self.wants(name.with_suffix(""))
        hidden = any(part.startswith((".", "~$")) and part != ".." for part in name.parts)
        return name.suffix.lower() in (*self._endings, *_PACKED) and not hidden

    def count(self, size: int) -> None:
        self._bytes += size
        check_size(self._source, size=self._bytes)

    def files_of(self, file: DataFile, depth: int = 0) -> Iterator[DataFile]:
        if file.ending not in _PACKED:
            yield file
        elif depth == MAX_NESTING:
            raise TooLargeError(f"{file.place} is packed more than the limit of {MAX_NESTING} times. Unpack it first.")
        else:
            for inner in self._unpacked(file):
                yield from self.files_of(inner, depth + 1)

    def _unpacked(self, file: DataFile) -> list[DataFile]:
        folder = file.name.with_suffix("")
        with file.open() as packed:
            try:
                if file.ending in _COMPRESSED:
                    return [DataFile(file.place, folder, self._read(_COMPRESSED[file.ending](packed)))]
                members = self._zipped(packed) if file.ending in _ZIP else self._tarred(packed)
                return sorted(
                    DataFile(f"{file.place}/{name}", folder / name.lstrip("/"), data) for name, data in members
                )
            except (*_BROKEN, *_BROKEN_ARCHIVE) as error:
                raise PlanfitError(
                    f"{file.place} cannot be unpacked ({error}). Download it again, or unpack it yourself."
                ) from None

    def _zipped(self, packed: IO[bytes]) -> Iterator[tuple[str, bytes]]:
        with zipfile.ZipFile(packed) as archive:
            self._count_members(len(archive.infolist()))
            for member in archive.infolist():
                if self.wants(PurePosixPath(name := member.filename.replace("\\", "/"))) and not member.is_dir():
                    check_size(self._source, size=self._bytes + member.file_size)
                    yield name, self._read(archive.open(member))

    def _tarred(self, packed: IO[bytes]) -> Iterator[tuple[str, bytes]]:
        with tarfile.open(fileobj=packed) as archive:
            for member in archive:
                self._count_members(1)
                self.count(member.size)  # even passing over a member unpacks it
            for member in archive:  # only now, as the headers alone tell sooner of too many
                if (
                    self.wants(PurePosixPath(member.name))
                    and member.isfile()
                    and (inner := archive.extractfile(member))
                ):
                    yield member.name, inner.read()

    def _count_members(self, members: int) -> None:
        self._members += members
        if self._members > MAX_PACKED_FILES:
            raise TooLargeError(f"{self._source} packs more than the limit of {MAX_PACKED_FILES:,} files. Split it.")

    def _read(self, stream: IO[bytes]) -> bytes:
        with stream:
            content = stream.read(MAX_FILE_MB * 2**20 - self._bytes + 1)
        self.count(len(content))
        return content
