"""The folder of an agent's files, as the caller and its tools see it."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from .errors import FileError

if TYPE_CHECKING:
    from .session import FilePath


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
        self._write(name, content, "w")

    async def append_file(self, name: str, content: str) -> None:
        self._write(name, content, "a")

    def _write(self, name: str, content: str, mode: str) -> None:
        self._path(name).parent.mkdir(0o700, parents=True, exist_ok=True)
        with self._path(name).open(mode, encoding="utf-8") as file:
            file.write(content)

    def _path(self, name: str) -> Path:
        """A tool may pass on a name that the model chose."""
        path = (self.data_dir / name).resolve()
        if not path.is_relative_to(self.data_dir.resolve()):
            raise FileError(f"{name!r} is outside {self.data_dir}; use a plain file name")
        return path
