import os
import re
from urllib.parse import quote, urljoin

from playwright.sync_api import Locator, Page, expect


def named(name: str) -> re.Pattern[str]:
    """The whole name, whatever icons and marks stand around it. `*` is any text."""
    words = ".*".join(re.escape(part.strip()) for part in name.rstrip(" *:").split("*"))
    return re.compile(rf"^\W*{words}\W*$".replace("/", r"\/"), re.I)


def words(text: str) -> re.Pattern[str]:
    body = r"\s+".join(map(re.escape, text.split()))
    return re.compile(rf"(?<!\w)(?<!not ){body}(?![.,]?\w)", re.I)


def labelled(page: Page, name: str) -> Locator:
    by_role = page.get_by_role("button", name=named(name))
    by_role = by_role.or_(page.get_by_role("link", name=named(name)))
    return by_role.or_(page.get_by_label(named(name)))


def change(control: Locator, value: str) -> None:
    if control.evaluate("it => it.localName") == "select":
        control.select_option(value=value)
    elif control.get_attribute("type") in ("checkbox", "radio"):
        control.click()
    else:
        control.fill(value)


def choose(custom_list: Locator, option: str) -> None:
    custom_list.click()
    custom_list.page.get_by_role("option", name=option, exact=True).last.click()


def upload(control: Locator, paths: list[str]) -> None:
    if control.get_attribute("type") == "file":
        return control.set_input_files(paths)
    with control.page.expect_file_chooser() as chooser:
        control.click()
    return chooser.value.set_files(paths)


def close(page: Page) -> Page:
    page.close()
    return page.context.pages[-1]
