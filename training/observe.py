"""Saves an observation of each view, so that fitting and tests need no browser.

`observe.py OUTPUT [SITE ...]` takes those sites of `cases/fit`, or all of them.
"""

import json
import sys
from pathlib import Path

from corpus import CASES, opened, read

output, *sites = sys.argv[1:]
views = []
for path in [CASES / f"fit/{site}.tsv" for site in sites] or sorted(CASES.glob("fit/*.tsv")):
    for view in read(path):
        with opened(view) as session:
            page = session.observe()._wire
        views.append(
            {"site": path.stem, "page": page, "cases": [vars(each) for each in view.cases]}
        )
    print(path.stem, flush=True)
Path(output).write_text(json.dumps(views))
