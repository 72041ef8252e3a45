"""Generated pages for the benchmark. Each begins with a line that the benchmark rewrites."""

import random

WORDS = ["tide", "keel", "mast", "cove", "rope", "gull", "reef", "dock", "buoy", "sail", "oar"]


def _page(body: str) -> str:
    return f'<!doctype html><meta charset="utf-8"><h1 id="stamp">0</h1>{body}'


def _words(rng: random.Random, count: int) -> str:
    return " ".join(rng.choices(WORDS, k=count))


def article() -> str:
    rng = random.Random(1)
    sentences = [f'{_words(rng, 9)} <a href="#{n}">{_words(rng, 2)}</a>. ' for n in range(1500)]
    return _page("".join(f"<p>{''.join(sentences[n : n + 6])}</p>" for n in range(0, 1500, 6)))


def shop() -> str:
    rng = random.Random(2)
    cards = (
        f'<div><p style="height: 90px"></p><h3><a href="#{n}">{_words(rng, 2)}</a></h3>'
        f'<p>{_words(rng, 8)}</p><button>Add</button> <span onclick="">Save</span></div>'
        for n in range(300)
    )
    grid = "display: grid; grid-template-columns: repeat(5, 1fr)"
    return _page(f'<main style="{grid}">{"".join(cards)}</main>')


def table(rows: int) -> str:
    rng = random.Random(3)
    cells = (
        f'<tr><td>{n}<td><a href="#{n}">{_words(rng, 2)}</a><td>{_words(rng, 3)}<td>{n * 7}'
        for n in range(rows)
    )
    return _page(f"<table>{''.join(cells)}</table>")


def form() -> str:
    return _page('<input aria-label="Name"><button onclick="stamp.textContent++">Count</button>')


PAGES = {"article": article(), "shop": shop(), "table20k": table(2000), "table200k": table(20_000)}
