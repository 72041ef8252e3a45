"""Books a kayak on the example site, in plain language and with no API key."""

import sys
from pathlib import Path

import webtiller

SITE = Path(__file__).resolve().parent / "site" / "index.html"
SCREENSHOT = Path("demo.png")
STEPS = [
    "add the tandem kayak",
    "type Ada Lovelace in the name field",
    "enter {{email}} as the e-mail address",
    "set the date to 9 March 2031",
    "launch from Lighthouse Cove",
    "tick life jackets",
    "make the reservation",
]
EXPECTED = (
    "Reserved: Tandem kayak with life jackets for Ada Lovelace (ada@example.com)"
    " on 2031-03-09 at Lighthouse Cove."
)


def main() -> None:
    with webtiller.Session() as session:
        session.execute(type="goto", url=SITE.as_uri())
        print(f"{'instruction':<40}{'target':<32}{'confidence':>10}{'time':>10}")
        for step in STEPS:
            result = session.act(step, variables={"email": "ada@example.com"})
            target = f"{result.operation} {result.element.name if result.element else ''}"
            milliseconds = sum(result.timings.values())
            print(f"{step:<40}{target:<32}{result.confidence:>10.2f}{milliseconds:>7.0f} ms")
        SCREENSHOT.write_bytes(session.screenshot(format="png"))
        shown = session.evaluate_js("document.querySelector('output').textContent")
    if shown != EXPECTED:
        sys.exit(f"error: the page says {shown!r}, not {EXPECTED!r}")
    print(f"\nThe page says: {shown}\nScreenshot: {SCREENSHOT}")


if __name__ == "__main__":
    try:
        main()
    except webtiller.WebtillerError as error:
        sys.exit(f"error: {error}")
