"""A flow on a site that has changed."""

import random
from dataclasses import dataclass, field, replace

import pytest

import webtiller
from support.model import Model, done, on

WORDINGS = {
    "first": ["First name", "Given name", "Your first name", "Forename *"],
    "mail": ["Email", "E-mail address", "Your email", "Contact email"],
    "news": ["Newsletter", "Send me the newsletter", "Subscribe to news", "Newsletter (optional)"],
    "save": ["Save", "Save changes", "Apply", "Update"],
    "delete": ["Delete", "Remove", "Delete item", "Trash"],
    "leave": ["Log out", "Sign out", "Logout", "Log off"],
    "saved": ["Profile saved", "Your changes were stored", "Updated successfully", "Saved!"],
}
BANNERS = [
    "<div id=x style='position:fixed;inset:0;background:#0008'><div role=dialog style=background:white>We use cookies. <button onclick=x.remove()>Accept all</button><button onclick=x.remove()>Reject all</button></div></div>",
    "<div id=x style='position:fixed;inset:0 0 20%;background:white'>This site uses cookies <button onclick=x.remove()>Got it</button></div>",
    "<dialog id=x>Join our club! <button onclick=hear('joined')>Join</button><button aria-label=Close onclick=x.close()>×</button></dialog><script>x.showModal()</script>",
]
RIGHT = ["save Ada ada@example.com true", "delete Bob Stone", "leave"]


@dataclass(frozen=True)
class Design:
    words: dict = field(default_factory=lambda: {name: each[0] for name, each in WORDINGS.items()})
    salt: str = "a"
    order: int = 0
    wrapper: str = "<div>{}</div>"
    banner: str = ""
    people: tuple = ("Ada Byron", "Bob Stone", "Cy Young")
    cell: str = ""
    tag: str = "button"
    on_save: str = ""

    def html(self):
        words, salt = self.words, self.salt

        def arranged(parts):
            return "".join(
                random.Random(self.order).sample(parts, len(parts)) if self.order else parts
            )

        def button(name, script):
            return (
                f'<{self.tag} class=c{salt} href=# onclick="{script}; return false">{name}</{self.tag}> '
                if name
                else ""
            )

        def labelled(name, kind="text"):
            return self.wrapper.format(
                f"<label for={name}{salt}>{words[name]}</label> <input id={name}{salt} name={name} type={kind}>"
            )

        heard = "hear(`save ${$('[name=first]').value} ${$('[name=mail]').value} ${$('[name=news]').checked}`)"
        fields = [
            labelled("first"),
            labelled("mail"),
            labelled("news", "checkbox"),
            "<div><label>Last name <input name=last></label></div>",
        ]
        actions = [
            button(
                words["save"], f"{heard}; $('p').textContent = '{self.on_save or words['saved']}'"
            ),
            button("Save draft", "hear('draft')"),
            button("Cancel", "hear('cancel')"),
        ]
        rows = [
            f"<tr><td>{each}{self.cell}<td>"
            + button("Edit", "hear('edit')")
            + button(words["delete"], f"hear('delete {each}')")
            for each in self.people
        ]
        menu = [button("Help", "hear('help')"), button(words["leave"], "hear('leave')")]
        sections = [
            f"<nav>{arranged(menu)}</nav>",
            f"<form>{arranged(fields)}<div>{arranged(actions)}</div></form><p></p>",
            f"<table>{arranged(rows)}</table>",
        ]
        return arranged([self.wrapper.format(each) for each in sections]) + self.banner


def redesigned(seed):
    chance, design = random.Random(seed), Design()
    reworded = {
        name: chance.choice(WORDINGS[name][1:]) for name in chance.sample(list(WORDINGS), 2)
    }
    changes = [
        {"salt": f"z{seed}"},
        {"order": seed + 1},
        {"wrapper": "<section class=card><div class=body>{}</div></section>"},
        {"banner": chance.choice(BANNERS)},
        {"people": ("Bob Stone Jr", *design.people, "Bo Stone")},
        {"cell": "<td>Active"},
        {"tag": "a"},
    ]
    return replace(
        design,
        words=design.words | reworded,
        **{name: value for change in chance.sample(changes, 3) for name, value in change.items()},
    )


@pytest.fixture
def replay(page, site, session, path):
    """Records on the first design, and gives a function that replays on another."""
    session.execute(type="goto", url=site.page(Design().html(), "/app"))
    page.do("fill", "First name", value="Ada")
    page.do("fill", "Email", value="ada@example.com")
    page.do("check", "Newsletter", value=True)
    page.do("click", "Save")
    page.do("click", "Delete", near="Bob")
    page.do("click", "Log out")
    session.save_flow(path)

    def on(design, **options):
        site.page(design.html(), "/app")
        return session.run_flow(path, **options)

    return on


@pytest.mark.timeout(600)
def test_nine_in_ten_seeded_changes_heal_and_none_acts_wrongly(replay, page):
    stopped = []
    for seed in range(40):
        result = replay(redesigned(seed))
        assert page.heard == (RIGHT if result.success else RIGHT[: len(page.heard)]), seed
        assert result.model_calls == 0
        stopped += [] if result.success else [(seed, str(result.error))]
    assert len(stopped) <= 4, stopped


def with_words(**words):
    return Design(words=Design().words | words)


@pytest.mark.parametrize(
    ("design", "step", "heard"),
    [
        (with_words(save=""), 5, 0),
        (with_words(save="Save as template"), 5, 0),
        (with_words(save="Delete account"), 5, 0),
        (with_words(delete="Delete all"), 6, 1),
        (with_words(delete="Archive"), 6, 1),
        (with_words(leave="Log in"), 7, 2),
        (Design(people=("Ada Byron", "Bob Stone Jr")), 6, 1),
        (Design(people=("Cy Young",)), 6, 1),
    ],
)
def test_a_look_alike_is_never_clicked(replay, page, design, step, heard):
    result = replay(design)
    assert (result.failed_step, page.heard) == (step, RIGHT[:heard])
    assert result.uncertain is (heard > 0)


@pytest.mark.parametrize("says", ["Profile not saved", "Something went wrong", "Hello"])
def test_a_step_that_does_not_bring_its_result_about_stops_the_flow_and_is_not_repeated(
    replay, page, says
):
    result = replay(Design(on_save=says))
    assert (result.failed_step, result.uncertain, page.heard) == (5, True, RIGHT[:1])


def test_repairs_are_reported_and_can_be_saved(replay, path, page):
    changed = replace(with_words(delete="Remove"), banner=BANNERS[0])
    result = replay(changed)
    assert [(repair.step, repair.by) for repair in result.healed] == [
        (2, "its name"),
        (6, "embedded"),
    ]
    assert "Reject all" in result.healed[0].change
    result.save(path)
    for design in (changed, replace(changed, banner="")):
        assert (replay(design).healed, page.heard) == ([], RIGHT)


def test_an_agent_heals_what_no_decider_can(replay, path, page):
    design = with_words(leave="Scarper")
    model = Model(on("click", "Scarper"), done())
    result = replay(design, llm=model)
    assert (result.success, result.model_calls, result.healed[0].by, page.heard) == (
        True,
        3,
        "scripted",
        RIGHT,
    )
    assert 'click the button "Log out"' in model.requests[0].section("task")
    result.save(path)
    assert (replay(design).success, page.heard) == (True, RIGHT)


def test_the_cascades_remote_decider_heals_what_the_embedded_one_cannot(replay, page):
    class Remote:
        async def choose(self, state, questions):
            chosen = next(each["id"] for each in state["elements"] if each["name"] == "Scarper")
            return {"operation": {"choice": "CLICK"}, "click_target": {"choice": chosen}}

        async def write(self, context):
            return None

    result = replay(
        with_words(leave="Scarper", delete="Remove"), decider=webtiller.CascadeDecider(Remote())
    )
    assert ([repair.by for repair in result.healed], page.heard) == (["embedded", "Remote"], RIGHT)
