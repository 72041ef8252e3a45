"""Controls that report what is done to them."""

SWITCHES = """<div onchange="hear([event.target.name, event.target.checked])">
<p><label><input type=checkbox name=news checked> Newsletter</label>
<p><label><input type=checkbox name=dark> Dark mode</label>
<p><label><input type=checkbox name=quiet> Disable sounds</label>
<p><label><input type=checkbox name=stay checked> Stay logged on</label></div>"""


def buttons(*names):
    return " ".join(f"<button onclick=hear(this.textContent)>{name}</button>" for name in names)
