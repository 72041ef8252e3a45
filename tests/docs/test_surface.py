"""The routes that a release promises. `make surface` holds the crate and the package."""

import json
import subprocess

from support.snapshots import SNAPSHOTS, assert_snapshot


def test_the_routes(command):
    api = json.loads(subprocess.check_output([command, "serve", "--openapi"]))
    lines = [f"{method.upper()} {path}" for path, item in api["paths"].items() for method in item]
    for name, schema in api["components"]["schemas"].items():
        for part in schema.get("allOf", [schema]):
            required = part.get("required", [])
            lines += [
                f"{name}.{each}{'' if each in required else '?'}"
                for each in part.get("properties", [])
            ]
    released = set((SNAPSHOTS / "surface-routes.txt").read_text().splitlines())
    assert released - set(lines) == set(), "a released route or field is gone"
    assert_snapshot("surface-routes.txt", "\n".join(sorted(lines)) + "\n")
