"""A recorded flow. Give each variable as NAME=VALUE, and each secret in the environment."""

import contextlib  # noqa: F401
import fnmatch
import os
import re
import sys
from urllib.parse import quote

import webtiller

variables = dict(argument.split("=", 1) for argument in sys.argv[1:])
secrets = {name: os.environ[name] for name in PLACEHOLDERS if name not in variables}


def filled(text, spell=str):
    return re.sub(r"{{(\w+)}}", lambda found: spell(variables.get(found[1], found[0])), text)


def find(**element):
    return session.locate(**element, variables=variables).id


def do(**action):
    if "url" in action:
        is_whole = action["url"].startswith("{{")
        action["url"] = filled(action["url"], str if is_whole else lambda text: quote(text, ""))
    if isinstance(action.get("file_path"), str):
        action["file_path"] = filled(action["file_path"])
    if data := session.execute(**action, variables=variables).data:
        print(data.markdown)


def expect_page(path):
    url = session.observe().url
    if not any(fnmatch.fnmatch(url, f"*{path}{rest}") for rest in ("", "[?#]*")):
        sys.exit(f"the page is {url}, not {path}")


with webtiller.Session(sensitive_data=secrets) as session:
    STEPS
