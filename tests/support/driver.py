"""Drives a session by the names of its elements, as a person reading the page would."""

import time


def wait_until(condition, seconds=10):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return value


class Driver:
    def __init__(self, session, site):
        self.session = session
        self.site = site

    def open(self, html, **options):
        """Serves the HTML, as `Site.page` does, and goes there."""
        self.session.execute(type="goto", url=self.site.page(html, **options))

    def find(self, name, near=""):
        """The one offered element with exactly this name, and with `near` in its context."""
        seen = self.session.observe()
        found = [e for e in seen.elements if e.name == name and near in e.context]
        assert len(found) == 1, f"{len(found)} elements named {name!r} in:\n{seen.text}"
        return found[0]

    def do(self, action, name, near="", **fields):
        """Observes, then carries out the action on the element with that name."""
        return self.session.execute(type=action, id=self.find(name, near).id, **fields)

    def js(self, code):
        return self.session.evaluate_js(code)

    @property
    def names(self):
        return [element.name for element in self.session.observe().elements]

    @property
    def text(self):
        return self.session.observe().text

    @property
    def heard(self):
        """What the top page passed to `hear`."""
        return self.js("heard")
