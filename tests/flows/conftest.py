import json

import pytest


@pytest.fixture
def path(tmp_path):
    return tmp_path / "flow.json"


@pytest.fixture
def steps(path):
    return lambda: json.loads(path.read_text())["steps"]
