import pytest

from support.crm import Crm


@pytest.fixture
def crm(site):
    return Crm(site)


@pytest.fixture
def run(session, crm, tmp_path):
    """Writes a job, and runs it with these variables."""
    return lambda text, **variables: session.run_flow(crm.job(tmp_path, text), variables)
