import re

import pytest
from pydantic import BaseModel

import webtiller
from support.providers import reply


class Boat(BaseModel):
    name: str
    seats: int


class Fleet(BaseModel):
    harbour: str
    count: int
    boats: list[Boat]


@pytest.fixture(autouse=True)
def openai(providers):
    providers.enable("openai")


def test_a_response_format_gives_its_instance(page, session, providers):
    page.open("<h1>Oban</h1><p>Gull, 2 seats")
    providers.script = [
        {
            "data": {"harbour": "Oban", "count": 1, "boats": [{"name": "Gull", "seats": 2}]},
            "missing": None,
        }
    ]
    assert session.scrape(response_format=Fleet).boats == [Boat(name="Gull", seats=2)]
    assert "Gull, 2 seats" in providers.calls[0].text


def test_a_secret_that_is_also_a_fields_name_leaves_the_data_whole(site, providers):
    providers.script = [{"data": {"name": "Gull", "seats": 2}, "missing": None}]
    with webtiller.Session(sensitive_data={"user": "seats"}) as session:
        session.execute(type="goto", url=site.page("Gull, for 2"))
        assert session.scrape(response_format=Boat) == Boat(name="Gull", seats=2)


def test_instructions_alone_give_plain_data(page, session, providers):
    page.open("<h1>Oban</h1><p>Other")
    providers.enable("anthropic")
    providers.script = [{"data": ["Oban"]}]
    assert session.scrape(
        "h1", instructions="the harbours", model="anthropic/claude-sonnet-5-5"
    ) == ["Oban"]
    assert (providers.calls[0].provider, "Other" in providers.calls[0].text) == ("anthropic", False)


def test_data_that_the_page_lacks_is_a_failure(page, session, providers):
    page.open("Closed")
    providers.otherwise = {"data": None, "missing": "no boats are listed"}
    with pytest.raises(webtiller.ScrapeFailedError, match="no boats"):
        session.scrape(response_format=Fleet)
    result = session.scrape(response_format=Fleet, raise_on_failure=False)
    assert not result.success
    with pytest.raises(webtiller.ScrapeFailedError):
        result.get()


@pytest.mark.parametrize(
    ("rows", "context"), [(9000, 10**9), (600, 4000)], ids=["known-to-be-long", "found-to-be-long"]
)
def test_a_page_longer_than_the_context_loses_no_row(page, session, providers, rows, context):
    page.open(
        "<h1>Oban</h1><table><thead><tr><th>Boat<th>Seats</thead>"
        + "".join(f"<tr><td>b{n}<td>{n % 5}" for n in range(rows))
    )

    def model(call):
        text = call.body["messages"][-1]["content"]
        if len(text) > context:
            return reply({"error": {"code": "context_length_exceeded"}}, 400)
        if counts := re.search(r"data/count: \[(.*)\]", text):
            return {"data": {"data/count": sum(map(int, counts[1].split(",")))}}
        assert "Seats" in text
        boats = [
            {"name": name, "seats": int(seats)}
            for name, seats in re.findall(r"(b\d+) *\| (\d)", text)
        ]
        return {
            "data": {
                "harbour": "Oban" if "Oban" in text else None,
                "count": len(boats),
                "boats": boats,
            }
        }

    providers.otherwise = model
    fleet = session.scrape(response_format=Fleet)
    assert (fleet.harbour, fleet.count) == ("Oban", rows)
    assert [boat.name for boat in fleet.boats] == [f"b{n}" for n in range(rows)]


def test_variables_are_hidden_from_the_model_and_shown_to_their_owner(page, session, providers):
    page.open("<input aria-label=Name oninput=\"$('p').textContent = 'Hello ' + value\"><p></p>")
    page.do("fill", "Name", value="{{who}}", variables={"who": "Ada Byron"})
    providers.script = [{"data": "{{who}}"}]
    assert session.scrape(instructions="who is greeted") == "Ada Byron"
    assert "Byron" not in providers.calls[0].text


def test_without_a_model_the_keys_are_named(session, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    with pytest.raises(webtiller.ModelNeededError, match="OPENAI_API_KEY"):
        session.scrape(instructions="anything")


class Contact(BaseModel):
    town: str
    phone: str | None


class Firm(BaseModel):
    contact: Contact
    boats: list[str]


def test_a_part_need_not_have_a_nested_field_and_null_survives(page, session, providers):
    page.open("<h1>Oban</h1>" + "<p>Nothing of note here.</p>" * 6000)
    providers.script = [
        {"data": {"contact": {"town": town, "phone": None}, "boats": None if town else ["Gull"]}}
        for town in ["Oban", None]
    ]
    assert session.scrape(response_format=Firm) == Firm(
        contact=Contact(town="Oban", phone=None), boats=["Gull"]
    )


def test_a_ranking_is_of_the_whole_page(page, session, providers):
    page.open("".join(f"<p>Boat b{n} costs {(n - 700) ** 2 + 5}" for n in range(7000)))

    def model(call):
        text = call.body["messages"][-1]["content"]
        cost, name = min(
            (int(cost), name) for name, cost in re.findall(r"(b\d+) costs (\d+)", text)
        )
        return {
            "data": [name],
            "ranked_by": f"{name} costs {cost}" if "ranked_by" in call.text else None,
        }

    providers.otherwise = model
    assert session.scrape(instructions="the cheapest boat, in a list") == ["b700"]
    assert len(providers.calls) > 2
