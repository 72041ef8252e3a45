"""Shows a page for labelling, and stores the cases that are written for it.

label.py files SOURCE                   list the package's HTML files
label.py show SOURCE PAGE SCROLL        print the view, with its ids
label.py add FILE SOURCE PAGE SCROLL    read cases from stdin, and append them to cases/FILE.tsv

A case is `KIND | IDS | INSTRUCTION`, with `| VALUE` for typing and selecting. IDS is `-` if nothing
fits. A question is `check | yes | QUESTION` or `choose | RIGHT; WRONG; WRONG | QUESTION`.
"""

import json
import sys
from pathlib import Path

from corpus import CASES, PACKAGES, View, opened, unpacked

KINDS = {"label", "paraphrase", "relational", "no_target", "check", "choose"}


def shown_path(view: View) -> Path:
    return PACKAGES.parent / "shown" / f"{view.source} {view.page} {view.scroll}".replace("/", "_")


def show(view: View) -> None:
    with opened(view) as session:
        page = session.observe()
    print(f"{page.title} ({page.viewport.total_height:.0f} pixels high)\n{page.text}\n")
    for element in page._wire["elements"]:
        if len(element["name"]) < 3 and element["traits"]["hints"]:
            print(f"{element['id']} is a {element['role']}: {element['traits']['hints']}")
    shown_path(view).parent.mkdir(parents=True, exist_ok=True)
    shown_path(view).write_text(json.dumps({each.id: each.xpath for each in page.elements}))


def add(name: str, view: View) -> None:
    xpaths = json.loads(shown_path(view).read_text())
    rows = [f"@\t{view.source}\t{view.page}\t{view.scroll}"]
    for line in filter(str.strip, sys.stdin):
        kind, ids, text, value, *_ = [*(part.strip() for part in line.split(" | ")), "", "", ""]
        is_question = kind in ("check", "choose")
        targets = (
            ids.split("; ") if is_question else [xpaths.get(id) for id in ids.strip("-").split()]
        )
        if (
            kind not in KINDS
            or not text
            or None in targets
            or (kind == "no_target") == bool(targets)
        ):
            print(f"left out, as it is malformed: {line.strip()}")
        else:
            rows.append("\t".join([kind, text, "|".join(targets), value]))
    path = CASES / f"{name}.tsv"
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        file.write("\n".join(rows) + "\n")
    print(f"added {len(rows) - 1}")


match sys.argv[1:]:
    case ["files", source]:
        root = unpacked(source)
        print(*sorted(str(path.relative_to(root)) for path in root.rglob("*.htm*"))[:150], sep="\n")
    case ["show", source, page, scroll]:
        show(View(source, page, int(scroll), []))
    case ["add", name, source, page, scroll]:
        add(name, View(source, page, int(scroll), []))
    case _:
        sys.exit(__doc__)
