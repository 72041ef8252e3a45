"""Observes every view of the `fit` cases once, so that fitting needs no browser."""

import json

from corpus import CASES, OBSERVED, opened, read

views = []
for path in sorted((CASES / "fit").glob("*.tsv")):
    for view in read(path):
        with opened(view) as session:
            page = session.observe()._wire
        views.append(
            {"site": path.stem, "page": page, "cases": [vars(each) for each in view.cases]}
        )
    print(path.stem, flush=True)
OBSERVED.write_text(json.dumps(views))
