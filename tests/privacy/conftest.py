import pytest


@pytest.fixture(autouse=True)
def own_home(home):
    """Every test here stores something."""
