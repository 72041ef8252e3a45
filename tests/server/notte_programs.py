"""What a user of Notte's Python client would run. Its argument is a page with a form."""

import sys
import tempfile
from pathlib import Path

from notte_sdk import NotteClient
from pydantic import BaseModel


class Product(BaseModel):
    name: str
    price: float


url = sys.argv[1]
client = NotteClient()

with client.Session(open_viewer=True) as session:
    session.execute(type="goto", url=url)
    field = session.observe().space.interaction_actions[0]
    session.execute(type="fill", id=field.id, value="Ada")
    session.execute(type="click", selector="button")
    assert not session.execute(type="click", id="B99", raise_on_failure=False).success
    assert "Saved" in session.scrape()
    session.set_cookies(
        cookies=[{"name": "a", "value": "1", "domain": "127.0.0.1", "path": "/", "httpOnly": False}]
    )
    assert session.get_cookies()[0]["name"] == "a"
    assert (
        client.Agent(session=session).run(task="Find contact email", session_offset=0).answer
        == "ada@example.com"
    )
    link = "document.body.innerHTML = '<a href=data:,Figures download=report.txt>Report</a>'"
    session.execute(type="evaluate_js", code=link)
    session.execute(type="click", selector="a")

with tempfile.TemporaryDirectory() as folder:
    [report] = session.storage.list("session_download").files
    assert Path(session.storage.download(report.id, folder)).read_text() == "Figures"

vault, persona = client.Vault(vault_id="prod_vault"), client.Persona(persona_id="prod_persona")
vault.add_credentials(url=url, username="ada", password="hunter2-Zq9")
assert vault.get_credentials(url=url)["password"] == "hunter2-Zq9"
with client.Session(proxies=True) as session:
    model = "anthropic/claude-sonnet-4-5-20250929"
    agent = client.Agent(
        session=session,
        reasoning_model=model,
        use_vision=True,
        max_steps=30,
        vault=vault,
        persona=persona,
    )
    result = agent.run(task="Extract product information", url=url, response_format=Product)
    assert result.success
    assert Product.model_validate_json(result.answer).price == 2.5
    assert agent.wait().answer == result.answer
    assert "goto" in agent.workflow.code().python_script
