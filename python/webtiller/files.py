"""The folder of an agent's files, as the caller and its tools see it."""

from __future__ import annotations

import os
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from .errors import FileError

if TYPE_CHECKING:
    from .session import FilePath


def write_privately(path: Path, text: str, mode: str = "w") -> None:
    """A file or a folder that this makes can be read only by its owner."""
    for folder in reversed([each for each in path.parents if not each.exists()]):
        folder.mkdir(0o700, exist_ok=True)
    with open(path, mode, encoding="utf-8", opener=partial(os.open, mode=0o600)) as file:
        file.write(text)


class FileSystem:
    """Keeps files in `base_dir/browseruse_agent_data`, where browser-use's programs look for them.

    What is there already stays.
    """

    def __init__(self, base_dir: FilePath) -> None:
        self.data_dir = Path(base_dir, "browseruse_agent_data").absolute()

    @classmethod
    def _at(cls, folder: str) -> FileSystem:
        files = cls(folder)
        files.data_dir = Path(folder)
        return files

    def get_dir(self) -> Path:
        return self.data_dir

    def list_files(self) -> list[str]:
        found = (path for path in self.data_dir.rglob("*") if path.is_file())
        return sorted(str(path.relative_to(self.data_dir)) for path in found)

    def display_file(self, name: str) -> str | None:
        """Its text, or `None` if there is no such file."""
        return self._path(name).read_text("utf-8") if self._path(name).is_file() else None

    async def read_file(self, name: str) -> str:
        if (text := self.display_file(name)) is None:
            raise FileError(f"there is no file {name!r} in {self.data_dir}; check list_files()")
        return text

    async def write_file(self, name: str, content: str) -> None:
        write_privately(self._path(name), content)

    async def append_file(self, name: str, content: str) -> None:
        write_privately(self._path(name), content, "a")

    def _path(self, name: str) -> Path:
        """A tool may pass on a name that the model chose."""
        path = (self.data_dir / name).resolve()
        if not path.is_relative_to(self.data_dir.resolve()):
            raise FileError(f"{name!r} is outside {self.data_dir}; use a plain file name")
        return path
