"""Builds the wheel: the engine as a plain shared library, and the small command that runs it."""

import json
import shutil
import subprocess
from functools import cache
from pathlib import Path

from setuptools import Distribution, setup
from setuptools.command.bdist_wheel import bdist_wheel
from setuptools.command.build_ext import build_ext
from setuptools.command.install_scripts import install_scripts


@cache
def artifacts() -> dict[str, Path]:
    """The file that cargo built for each kind of target."""
    if not shutil.which("cargo"):
        raise SystemExit("Building webtiller needs Rust. Install it from https://rustup.rs.")
    cargo = ["cargo", "build", "--release", "--locked", "--package=webtiller-python"]
    cargo.append("--message-format=json-render-diagnostics")
    lines = subprocess.run(cargo, check=True, stdout=subprocess.PIPE).stdout.splitlines()
    built = [each for each in map(json.loads, lines) if each["reason"] == "compiler-artifact"]
    return {each["target"]["kind"][0]: Path(each["filenames"][0]) for each in built}


def place(kind: str, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(artifacts()[kind], path)


class BuildEngine(build_ext):
    def run(self) -> None:
        place("cdylib", Path(self.build_lib, "webtiller/engine.bin"))


class InstallCommand(install_scripts):
    def run(self) -> None:
        self.outfiles = [str(Path(self.install_dir, "webtiller" + artifacts()["bin"].suffix))]
        place("bin", Path(self.outfiles[0]))


class ForAnyPython(bdist_wheel):
    def get_tag(self) -> tuple[str, str, str]:
        return "py3", "none", super().get_tag()[2]


class WithNativeFiles(Distribution):
    def has_ext_modules(self) -> bool:
        return True

    def has_scripts(self) -> bool:
        return True


setup(
    distclass=WithNativeFiles,
    scripts=[],
    cmdclass={
        "bdist_wheel": ForAnyPython,
        "build_ext": BuildEngine,
        "install_scripts": InstallCommand,
    },
)
