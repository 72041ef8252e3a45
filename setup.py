"""Builds the module and the command in one run of cargo, so that they share their dependencies.

setuptools-rust and maturin run cargo for each, and Cargo's feature unification then compiles
nearly everything twice.
"""

import json
import shutil
import subprocess
from functools import cache
from pathlib import Path

from setuptools import Distribution, Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.command.install_scripts import install_scripts


@cache
def artifacts() -> dict[str, str]:
    """The file that cargo built for each kind of target."""
    if not shutil.which("cargo"):
        raise SystemExit("Building webtiller needs Rust. Install it from https://rustup.rs.")
    cargo = ["cargo", "build", "--release", "--locked", "--message-format=json-render-diagnostics"]
    lines = subprocess.run(cargo, check=True, stdout=subprocess.PIPE).stdout.splitlines()
    built = [each for each in map(json.loads, lines) if each["reason"] == "compiler-artifact"]
    return {each["target"]["kind"][0]: each["filenames"][0] for each in built}


def place(kind: str, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(artifacts()[kind], path)


class BuildModule(build_ext):
    def build_extension(self, ext: Extension) -> None:
        place("cdylib", Path(self.get_ext_fullpath(ext.name)))


class InstallCommand(install_scripts):
    def run(self) -> None:
        self.outfiles = [str(Path(self.install_dir, "webtiller"))]
        place("bin", Path(self.outfiles[0]))


class WithCommand(Distribution):
    def has_scripts(self) -> bool:
        return True


setup(
    distclass=WithCommand,
    scripts=[],
    ext_modules=[Extension("webtiller._native", [], py_limited_api=True)],
    cmdclass={"build_ext": BuildModule, "install_scripts": InstallCommand},
)
