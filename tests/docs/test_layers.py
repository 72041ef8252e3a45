"""Imports go only down the layers that `docs/architecture.md` shows."""

import re
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[2]
LIBRARY = ROOT / "crates/webtiller/src"
LAYERS = (ROOT / "docs/architecture.md").read_text().split("```")[1]


def ranks(indent):
    """Of the names with that indent. Each may use those that come after it, and no other."""
    lines = re.findall(rf"^{indent}(\w.*?)(?:  |$)", LAYERS, re.M)
    return {name: rank for rank, name in enumerate(", ".join(lines).split(", "))}


def code_of(path):
    return re.sub(r"^ *//.*", "", path.read_text(), flags=re.M)


def modules():
    for path in sorted(LIBRARY.rglob("*.rs")):
        if path.name != "lib.rs":
            yield path.relative_to(LIBRARY).parts[0].removesuffix(".rs"), path


def used_by(code):
    """The library's modules that the code names, by a path or through the root's exports."""
    exports = re.findall(r"^pub use (\w+)::([^;]+);", code_of(LIBRARY / "lib.rs"), re.M)
    homes = {name: module for module, names in exports for name in re.findall(r"\w+", names)}
    for group, single in re.findall(r"crate::(?:\{([^;]*)\};|(\w+))", code):
        yield from (homes.get(name, name) for name in re.findall(r"(?<!::)\b\w+", group or single))


def test_a_name_is_traced_through_the_root():
    assert list(used_by("use crate::{Agent, settings}; crate::flow::locate()")) == [
        "agent",
        "settings",
        "flow",
    ]


def test_modules_use_only_those_below_them():
    rank = ranks("    ")
    assert {module for module, _ in modules()} == set(rank)
    upward = [
        f"{path.relative_to(LIBRARY)} uses {used}"
        for module, path in modules()
        for used in used_by(code_of(path))
        if rank.get(used, len(rank)) < rank[module]
    ]
    assert upward == []


def test_no_method_of_session_leads_upward():
    """A method needs no import, so it could hide a circle."""
    built_on_it = "|".join(re.findall(r"pub (?:async )?fn (\w+)", code_of(LIBRARY / "api.rs")))
    for module, path in modules():
        code = code_of(path)
        assert module in ("session", "api") or "impl Session {" not in code, path
        assert not re.search(rf"session(\(\))?\s*\.({built_on_it})\(", code), path
        assert "super::super" not in code, path


def test_crates_use_only_those_below_them():
    rank = ranks("")
    for manifest in [*ROOT.glob("crates/*/Cargo.toml"), ROOT / "python/Cargo.toml"]:
        needed = tomllib.loads(manifest.read_text())["dependencies"]
        ours = [name.removeprefix("webtiller-") for name in needed if name.startswith("webtiller")]
        assert all(rank[name] > rank[manifest.parent.name] for name in ours), manifest


def test_grounding_has_no_browser_and_does_no_io():
    crate = ROOT / "crates/grounding"
    needed = tomllib.loads((crate / "Cargo.toml").read_text())["dependencies"]
    assert not {"tokio", "webtiller-browser"} & set(needed)
    for path in crate.glob("src/**/*.rs"):
        assert not re.search(r"\b(std::(fs|net|io|env|process)|sys::|async )", code_of(path)), path
