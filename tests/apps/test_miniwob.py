"""MiniWoB++ tasks, solved by scripts that see only what `observe` shows.

MiniWoB++ is by Liu, Guu, Pasupat, Shi and Liang (2018), and is kept by the Farama Foundation
under the MIT licence. Its pages are served from the installed `miniwob` package.
"""

import importlib.util
import mimetypes
import re
from datetime import datetime
from pathlib import Path

import pytest

from support.site import Reply
from webtiller import ScrollActionFailedError

SEEDS = [1, 2, 3]
# The scoreboard is no part of a task, and the time limit would make these tests of speed.
START_EPISODE = """(() => {
  document.getElementById('reward-display').hidden = true;
  core.EPISODE_MAX_TIME = 600000;
  Math.seedrandom('%d');
  core.startEpisodeReal();
})()"""


class Episode:
    """All that a solver may use: the observation, and actions."""

    def __init__(self, session):
        self._session = session

    @property
    def elements(self):
        return self._session.observe().elements

    def read(self, pattern):
        """The groups of the pattern's first match in the page's text."""
        text = self.text
        match = re.search(pattern, text)
        assert match, f"no {pattern!r} in: {text}"
        return match.groups()

    @property
    def text(self):
        """On one line, and without ids."""
        return " ".join(re.sub(r"\[[A-Z]\d+\]", " ", self._session.observe().text).split())

    def find(self, wanted):
        """The first element that has this name, or satisfies this predicate."""
        seen = self._session.observe()
        fits = wanted if callable(wanted) else lambda element: element.name == wanted
        found = next(filter(fits, seen.elements), None)
        assert found, f"{wanted!r} is not offered in:\n{seen.text}"
        return found

    def do(self, action, wanted, **fields):
        self.execute(action, id=self.find(wanted).id, **fields)

    def execute(self, action, **fields):
        self._session.execute(type=action, **fields)


def tag(name):
    return lambda element: element.tag == name


def pick_date(episode, field, text):
    date = datetime.strptime(text, "%m/%d/%Y")
    episode.do("click", field)
    # The calendar opens on the last month that it allows, December.
    for _ in range(12 - date.month):
        episode.do("click", "Prev")
    episode.read(f"{date:%B %Y}")
    episode.do("click", str(date.day))


def pick_airport(episode, field, place):
    # In brackets, a code does not also match the middle of a city's name.
    typed = f"({place})" if re.fullmatch("[A-Z]{3}", place) else place
    episode.do("fill", field, value=typed)
    episode.do("click", lambda e: e.tag != "input" and typed in e.name)


def press_arrows(episode, steps):
    for _ in range(abs(steps)):
        episode.execute("press_key", key="ArrowUp" if steps > 0 else "ArrowDown")


def list_flights(episode):
    """Scrolls through the results, and returns each one's price and minutes by its button's id."""
    flights = {}
    while True:
        buttons = {element.name: element.id for element in episode.elements}
        pattern = r"(\d+)h (\d+)m (Book flight for \$(\d+))"
        for hours, minutes, name, price in re.findall(pattern, episode.text):
            flights[buttons[name]] = {
                "cheapest": int(price),
                "shortest": int(hours) * 60 + int(minutes),
            }
        try:
            episode.execute("scroll_down", amount=80)
        except ScrollActionFailedError:
            return flights


def book_flight(episode):
    best, origin, destination, date = episode.read(
        r"Book the (\w+) one-way flight from: (.+?) to: (.+?) on ([\d/]+)"
    )
    pick_airport(episode, "From:", origin)
    pick_airport(episode, "To:", destination)
    date_field = [element for element in episode.elements if element.tag == "input"][-1]
    pick_date(episode, lambda e: e.id == date_field.id, date)
    episode.do("click", "Search")
    flights = list_flights(episode)
    episode.execute("click", id=min(flights, key=lambda button: flights[button][best]))


def choose_date_medium(episode):
    (date,) = episode.read(r"Select ([\d/]+) as the date")
    pick_date(episode, tag("input"), date)
    episode.do("click", "Submit")


def choose_list(episode):
    (item,) = episode.read("Select (.+) from the list")
    episode.do("select_dropdown_option", tag("select"), value=item)
    episode.do("click", "Submit")


def click_checkboxes(episode):
    (names,) = episode.read("Select (.+) and click Submit")
    for box in filter(tag("input"), episode.elements):
        episode.execute("check", id=box.id, value=box.name in names.split(", "))
    episode.do("click", "Submit")


def click_collapsible(episode):
    episode.do("click", lambda e: e.name.startswith("Section #"))
    # The accordion takes the paragraph around the button for another header, of the same name.
    episode.do("click", tag("button"))


def click_dialog(episode):
    episode.do("click", "Close")


def click_link(episode):
    (link,) = episode.read('on the link "(.*?)"')
    episode.do("click", link)


def click_menu(episode):
    (path,) = episode.read(r"Select (\S+)")
    *parents, leaf = path.split(">")
    # A click on a parent would count as choosing it.
    for parent in parents:
        episode.do("hover", parent)
    episode.do("click", leaf)


def click_tab_2(episode):
    (link,) = episode.read('on the link "(.*?)"')
    for tab in ["Tab #1", "Tab #2", "Tab #3"]:
        episode.do("click", tab)
        if any(element.name == link for element in episode.elements):
            break
    episode.do("click", link)


def drag_items(episode):
    item, where, rest = episode.read(r"Drag (\S+) (.+?)\. (.+)")
    items = rest.split()
    start = items.index(item)
    if ordinal := re.search(r"\d", where):
        end = int(ordinal[0]) - 1
    else:
        end = {
            "to the top": 0,
            "to the bottom": len(items) - 1,
            "up by one position": start - 1,
            "down by one position": start + 1,
        }[where]
    # The rows have no role, listener or cursor of their own, so they are named by their text.
    episode.execute(
        "drag",
        selector=f'text="{item}"',
        target_selector=f'text="{items[end]}"',
    )


def enter_date(episode):
    month, day, year = episode.read(r"Enter (\d+)/(\d+)/(\d+)")
    episode.do("fill", tag("input"), value=f"{year}-{month}-{day}")
    episode.do("click", "Submit")


def use_autocomplete(episode):
    start, end = episode.read('starts with "(.+?)"(?: and ends with "(.+?)")?')
    episode.do("fill", "Tags:", value=start)
    episode.do(
        "click",
        lambda e: e.tag != "input" and e.name.startswith(start) and e.name.endswith(end or ""),
    )
    episode.do("click", "Submit")


def use_slider(episode):
    (wanted,) = episode.read(r"Select (-?\d+) with the slider")
    # The slider has neither role nor name. A click on its track or its handle gives it the keys.
    episode.do("click", lambda e: e.name != "Submit")
    (shown,) = episode.read(r"(-?\d+) Submit$")
    press_arrows(episode, int(wanted) - int(shown))
    episode.do("click", "Submit")


def use_spinner(episode):
    (wanted,) = episode.read(r"Select (-?\d+) with the spinner")
    # The page blocks typing in the field.
    episode.do("click", "Select a value:")
    press_arrows(episode, int(wanted) - int(episode.find("Select a value:").value))
    episode.do("click", "Submit")


SOLVERS = {
    "book-flight": book_flight,
    "choose-date-medium": choose_date_medium,
    "choose-list": choose_list,
    "click-checkboxes": click_checkboxes,
    "click-collapsible": click_collapsible,
    "click-dialog": click_dialog,
    "click-link": click_link,
    "click-menu": click_menu,
    "click-tab-2": click_tab_2,
    "drag-items": drag_items,
    "enter-date": enter_date,
    "use-autocomplete": use_autocomplete,
    "use-slider": use_slider,
    "use-spinner": use_spinner,
}


@pytest.fixture(scope="module")
def replies():
    """The package's html folder, by URL path."""
    # Importing the package would need its dependencies, which are not installed.
    package = importlib.util.find_spec("miniwob")
    assert package, "MiniWoB++ is not installed: run `make test`"
    folder = Path(package.origin).parent / "html"
    return {
        f"/{file.relative_to(folder).as_posix()}": Reply(
            file.read_bytes(), headers={"Content-Type": content_type}
        )
        for file in folder.rglob("*.*")
        if (content_type := mimetypes.guess_type(file)[0])
    }


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("task", SOLVERS)
def test_the_task_is_solved_from_observations_alone(session, site, replies, task, seed):
    for path, reply in replies.items():
        site.route(path, reply)
    session.execute(type="goto", url=f"{site.url}/miniwob/{task}.html", wait_until="load")
    session.evaluate_js(START_EPISODE % seed)

    SOLVERS[task](Episode(session))

    assert session.evaluate_js("WOB_RAW_REWARD_GLOBAL") == 1
