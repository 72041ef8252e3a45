"""What a release promises. A line may be added to these snapshots, but none changed or removed.

The command line and the actions are held to `docs/reference` in the same way.
"""

import html
import inspect
import json
import re
import subprocess
from pathlib import Path

import webtiller
from support.snapshots import assert_snapshot

RUSTDOC = Path(__file__).parents[2] / "target/doc/webtiller"


def plain(markup):
    text = html.unescape(
        re.sub(r"<summary.*?</summary>|<[^>]*>", "", markup.replace("<div", " <div"))
    )
    return re.sub(r",? ([)}])", r"\1", " ".join(text.split())).replace("( ", "(")


def rust_items():
    """From the pages that `make lint` has rustdoc write."""
    for name in re.findall(r'href="(\w+\.\w+\.html)"', (RUSTDOC / "all.html").read_text()):
        page = (RUSTDOC / name).read_text()
        own = re.split('id="(?:synthetic-implementations|deref-methods)', page)[0]
        inherent, _, traits = own.partition('id="trait-implementations"')
        head = re.search(r'<pre class="rust item-decl">(.*?)</pre>', page, re.S)[1]
        head = plain(head)
        yield head.partition(" {")[0] if name.startswith(("trait", "enum", "struct")) else head
        parts = r'<(h\d) class="code-header">(.*?)</\1>|id="structfield.*?(<code>)(.*?)</code>'
        for _, signature, _, field in re.findall(parts, inherent, re.S):
            yield "    " + plain(signature or field)
        for implemented in re.findall(r'<h3 class="code-header">(.*?)</h3>', traits, re.S):
            yield "    " + plain(implemented)


def test_the_crate():
    assert_snapshot("surface-rust.txt", "\n".join(rust_items()) + "\n")


def signature(function):
    """Without annotations, which may be corrected, or a default's address."""
    parameters = inspect.signature(function).parameters.values()
    bare = inspect.Signature([each.replace(annotation=each.empty) for each in parameters])
    return re.sub(r"<.*?>", "…", str(bare))


def python_items():
    for name in sorted(webtiller.__all__):
        item = getattr(webtiller, name)
        if not inspect.isclass(item):
            yield name + (signature(item) if inspect.isfunction(item) else "")
            continue
        yield f"class {name}({', '.join(base.__name__ for base in item.__bases__)})"
        ours = [each for each in item.__mro__ if each.__module__.startswith("webtiller")]
        members = {key: None for each in ours for key in inspect.get_annotations(each)}
        members |= {key: value for each in reversed(ours) for key, value in vars(each).items()}
        for key, value in sorted(members.items()):
            function = getattr(value, "__func__", value)
            if not key.startswith("_") or key == "__init__":
                is_ours = inspect.isfunction(function) and function.__module__.startswith(
                    "webtiller"
                )
                yield f"    {key}{signature(function) if is_ours else ''}"


def test_the_package():
    assert_snapshot("surface-python.txt", "\n".join(python_items()) + "\n")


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
    assert_snapshot("surface-routes.txt", "\n".join(sorted(lines)) + "\n")
