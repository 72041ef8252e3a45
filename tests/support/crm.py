"""A small application of contacts, with a login, a paged list, a search and a form."""

import secrets
from html import escape
from urllib.parse import parse_qs, quote, unquote

from .site import HEAD, Reply

PAGE_SIZE = 5
PASSWORD = "plum-Harbour-4821"
LOGIN = """<h1>Please log in</h1><form method=post action=/login>
<label>User <input name=user></label> <label>Password <input name=password type=password></label>
<input type=submit value="Log in"></form>"""
LOGS_IN = """\
type ada in User
type {{PASSWORD}} in Password
click Log in
"""
UPSERTS = """\
go to URL/contacts
search for {{email}}
if the page says "No contacts found":
    click New contact
    type {{email}} in Email
else:
    click {{email}}
type {{phone}} in Phone
set Newsletter to {{news}}
click Save
expect the page to say "Contact saved"
remember the Contact number as {{number}}
"""
BEHIND_A_LOGIN = UPSERTS.replace(
    "\n", '\nif the page says "Please log in":\n    run login.steps\n', 1
)


class Crm:
    def __init__(self, site, count=12, needs_login=False):
        self.url, self.needs_login = site.url, needs_login
        self.contacts = {
            100 + n: {"email": f"c{n}@x.example", "phone": f"555-{n:04}", "news": n % 3 == 0}
            for n in range(1, count + 1)
        }
        self.tokens, self.logins, self.writes = set(), 0, []
        self.on_search = lambda _: None
        site.fallback = self._answer

    def by_email(self, email):
        (found,) = [(n, it) for n, it in self.contacts.items() if it["email"] == email]
        return found

    def job(self, folder, text=UPSERTS):
        (folder / "login.steps").write_text(LOGS_IN)
        (folder / "job.steps").write_text(text.replace("URL", self.url))
        return folder / "job.steps"

    def _answer(self, request):
        form = {name: values[0] for name, values in parse_qs(request.body.decode()).items()}
        pairs = (pair.partition("=") for pair in request.headers.get("cookie", "").split("; "))
        cookies = {name: value for name, _, value in pairs}
        if request.path == "/login" and form.get("password") == PASSWORD:
            self.logins += 1
            self.tokens.add(token := secrets.token_hex())
            return _redirect("/contacts", f"token={token}")
        if self.needs_login and cookies.get("token") not in self.tokens:
            return Reply(HEAD + LOGIN)
        _, _, number, deed, *_ = f"{request.path}///".split("/")
        if request.method == "POST":
            return self._write(number, deed, form)
        notice = unquote(cookies.get("notice", ""))
        notice = notice and f"<p role=status class=success>{notice}</p>"
        if number:
            body = self._form(number, self.contacts.get(int(number) if number != "new" else 0, {}))
        else:
            body = self._list(request.query.get("q", [""])[0], request.query.get("page", ["1"])[0])
        return Reply(HEAD + notice + body, headers={"Set-Cookie": "notice=; Path=/"})

    def _write(self, number, deed, form):
        if deed == "delete":
            self.writes.append(("delete", self.contacts.pop(int(number))["email"]))
            return _redirect("/contacts", f"notice={quote('Contact deleted')}")
        contact = {"email": form.get("email", ""), "phone": form.get("phone", "")}
        contact["news"] = "news" in form
        if not contact["phone"].replace("-", "0").isdigit():
            error = "<p role=alert class=error>That is no phone number</p>"
            return Reply(HEAD + error + self._form(number, contact), 422)
        self.writes.append(("create" if number == "new" else "update", contact["email"]))
        number = max(self.contacts, default=100) + 1 if number == "new" else int(number)
        self.contacts[number] = contact
        return _redirect(f"/contacts/{number}", f"notice={quote('Contact saved')}")

    def _list(self, query, page):
        self.on_search(query)
        found = [(n, it) for n, it in self.contacts.items() if query in it["email"]]
        start = (int(page) - 1) * PAGE_SIZE
        rows = "".join(
            f"<tr><td><a href=/contacts/{n}>{escape(it['email'])}</a><td>{it['phone']}"
            f"<td>{'Subscribed' if it['news'] else 'Quiet'}"
            f"<td><form method=post action=/contacts/{n}/delete><button>Delete</button></form>"
            for n, it in found[start : start + PAGE_SIZE]
        )
        table = f"<table><tr><th>Email<th>Phone<th>Status<th>Actions{rows}</table>"
        onward = f"<a href='?q={quote(query)}&page={int(page) + 1}'>Next</a>"
        return (
            "<h1>Contacts</h1><a href=/contacts/new>New contact</a>"
            f'<form><input type=search name=q aria-label=Search value="{escape(query)}"></form>'
            + (table if found else "<p>No contacts found</p>")
            + (onward if start + PAGE_SIZE < len(found) else "")
        )

    def _form(self, number, contact):
        email, phone = (escape(contact.get(name, "")) for name in ("email", "phone"))
        return (
            f"<h1>Contact</h1>{f'<p>Contact number: {number}</p>' * (number != 'new')}"
            f"<form method=post action=/contacts/{number}>"
            f'<p><label>Email <input name=email value="{email}"></label>'
            f'<p><label>Phone <input name=phone value="{phone}"></label><p><label>'
            f"<input type=checkbox name=news {'checked' * contact.get('news', 0)}> Newsletter"
            "</label><p><button>Save</button></form>"
        )


def _redirect(path, cookie):
    return Reply(status=303, headers={"Location": path, "Set-Cookie": f"{cookie}; Path=/"})
