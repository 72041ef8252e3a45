"""Scores `act` on Formasaurus's labelled pages: `public_forms.py held_out [PAGES] [--misses]`."""

import json
import random
import re
import sys
import threading
import zlib
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from corpus import OFFLINE, unpacked

import webtiller

DATA = unpacked("pypi:formasaurus==0.10.0") / "formasaurus" / "data"
FRAMES = 'Type "@" in the {} field|Enter @ as the {}|Fill in the {} with "@"|Set the {} to "@"'
TYPED = {  # By Formasaurus's label: the value, then a name for each frame. Never reword these.
    "us": "maria_k|username|user name|login name|username",
    "p1": "Plum7tree|password|password|password box|password",
    "p2": "Plum7tree|confirm password|password confirmation|repeat password box|second password",
    "e1": "maria@example.com|email|email address|e-mail|email address",
    "n1": "Maria|first name|first name|given name|first name",
    "n3": "Keller|last name|surname|family name|last name",
    "nf": "Maria Keller|name|full name|name|full name",
    "ph": "5550142|phone|phone number|telephone number|phone number",
    "Zi": "90210|postcode|zip code|postal code|ZIP",
    "Ci": "Springfield|city|town|city|city",
    "Ad": "12 Elm Street|address|street address|address|street address",
    "Co": "Canada|country|country|country|country",
    "CC": "Thanks a lot|comment|message|comment box|message text",
    "qq": "blue shoes|search|search query|search box|search term",
}
STEPS = {  # `@` is the value. A submit button's label is followed by its form's.
    "Co select": 'Select "@" as the country|Choose "@" in the country list|Set the country to "@"',
    "rC": "Tick remember me|Check the box to stay signed in|Check the keep me logged in box",
    "tC": "Accept the terms|Tick the terms and conditions box|Agree to the terms of service",
    "Bs l": "Click the login button|Press the sign in button|Submit the login form",
    "Bs s": "Click the search button|Press the search button|Submit the search form",
    "Bs r": "Click the register button|Press the sign up button|Submit the registration form",
}
for label, row in TYPED.items():
    STEPS[label] = FRAMES.format(*row.split("|")[1:])
# Leaves the fields in `window.asked`. Returns each one's purpose and, for a select, an option.
FIELDS = """(({forms, visible_html_fields: labels}) => {
  const shown = e => e.offsetWidth > 1 && e.offsetHeight > 1 && !e.disabled && !e.readOnly
    && e.checkVisibility({visibilityProperty: true, opacityProperty: true});
  const all = [...document.querySelectorAll('input, select, textarea, button')];
  const named = (form, name) => all.filter(e => e.form === form && e.name === name);
  const fields = labels.flatMap((names, i) => {
    const fits = [...document.forms].filter(f => Object.keys(names).every(n => named(f, n)[0]));
    const form = fits.length == 1 ? fits[0] : fits.find(f => f === document.forms[i]);
    return Object.entries(names).flatMap(([n, label]) => named(form, n).filter(shown).map(e =>
      [e, label == 'Bs' ? 'Bs ' + forms[i] : label.replace(/Sa|Sn|A1/, 'Ad')]));
  });
  // A form that repeats another has no labels, and a "username or email" field rivals both.
  const hasTwin = e => all.some(o => o !== e && o.name === e.name && shown(o));
  window.asked = fields.filter(([e, label]) =>
    !fields.some(([o, its]) => o !== e && (its == label || its == 'ue' && /us|e1/.test(label)))
    && (label.startsWith('Bs') ? forms.filter(f => f == label[3]).length == 1 : !hasTwin(e)));
  for (const [e] of asked) if (e.checked) e.checked = false;
  const option = e => [...e.options].filter(o => !o.selected).at(e.length / 2 - 1)?.text;
  return asked.map(([e, label]) => e.options ? [label + ' select', option(e)] : [label, null]);
})(%s)"""
IS_ASKED = "document.evaluate(%s, document, null, 9).singleNodeValue === asked[%d][0]"
ENGLISH_HOST = r"\.(\w{3,}|uk|us|ca|au|nz|ie|in|ng|ph|tv|cc|eu)$"
tallies: dict[str, list[bool]] = defaultdict(list)


class Pages(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        html = (DATA / self.path[1:]).read_bytes() if self.path[1:] in index else b""
        self.send_response(200 if html else 404)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        # The labels are of the saved markup, which no script or refresh may change.
        self.send_header("Content-Security-Policy", "default-src data:; style-src 'unsafe-inline'")
        self.end_headers()
        self.wfile.write(re.sub(rb"(?i)http-equiv\s*=\W*refresh\W?", b"", html))

    def log_message(self, format: str, *args: object) -> None:
        pass


def half(url: str) -> str:
    site = re.sub(r"(\.(co|com|org|ac|gov|edu))?\.\w+$", "", urlsplit(url).hostname or "")
    return ("fit", "held_out")[zlib.crc32(site.split(".")[-1].encode()) % 2]


def score(session: webtiller.Session, page: str) -> None:
    host = urlsplit(index[page]["url"]).hostname or ""
    lang = session.evaluate_js("document.documentElement.lang").lower()
    is_english = lang.startswith("en") if lang else re.search(ENGLISH_HOST, host)
    language = "English" if is_english else "other languages"
    for at, (purpose, option) in enumerate(session.evaluate_js(FIELDS % json.dumps(index[page]))):
        if purpose not in STEPS:
            continue
        value = option or TYPED.get(purpose, "").split("|")[0]
        wording = random.Random(f"{page} {purpose}").choice(STEPS[purpose].split("|"))
        step = wording.replace("@", value)
        result = session.act(step, dry_run=True, raise_on_failure=False)
        acted = result.status == "proposed" and result.element is not None
        found = acted and session.evaluate_js(IS_ASKED % (json.dumps(result.element.xpath), at))
        scrolls = result.operation in ("SCROLL_DOWN", "SCROLL_UP")
        hit = found and (scrolls or (result.value or "") == value)
        for name, it in {"right": hit, "wrong": acted and not hit, "declined": not acted}.items():
            tallies[f"{language}: {name}"].append(it)
        if not hit and "--misses" in sys.argv:
            got = f"WRONG {result.element.name!r} {result.value}" if acted else result.message
            print(*f"{language}: {page} {step} -> {got[-150:]}".split())


index = json.loads((DATA / "index.json").read_text())
pages = sorted(page for page in index if half(index[page]["url"]) == sys.argv[1])
# Some pages only repeat the forms of others, and have no labels.
pages = [page for page in pages if set(index[page]["forms"]) - {"X", "-"}]
random.Random(0).shuffle(pages)
options = {"chrome_args": OFFLINE, "viewport_width": 1280, "viewport_height": 720}
with ThreadingHTTPServer(("127.0.0.1", 0), Pages) as server, webtiller.Session(**options):
    threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
    for page in pages[: int(next(filter(str.isdigit, sys.argv), 100))]:
        with webtiller.Session(**options) as session:
            session.execute(type="goto", url=f"http://127.0.0.1:{server.server_port}/{page}")
            score(session, page)
    server.shutdown()
totals = {name: f"{sum(all) / len(all):.1%} of {len(all)}" for name, all in sorted(tallies.items())}
print(json.dumps(totals, indent=2))
