// The address, the fields and the text of the page and its frames, by which a step is scored.
(() => {
  const fields = [];
  let text = "";
  const read = (root) => {
    text += ` ${root.body?.innerText ?? ""}`;
    for (const each of root.querySelectorAll("*")) {
      const name = each.getAttribute("name") ?? each.getAttribute("aria-label") ?? each.localName;
      if (each.matches("[type=checkbox], [type=radio]")) {
        if (each.checked) fields.push(`${name}=${each.value}`);
      } else if (each.matches("select")) {
        for (const option of each.selectedOptions) fields.push(`${name}=${option.label}`);
      } else if (each.matches("input, textarea, [contenteditable=true], [contenteditable='']")) {
        const value = (each.value ?? each.innerText).trim();
        const isTyped = !each.matches("[type=submit], [type=button], [type=reset]");
        if (value && isTyped && each.checkVisibility()) fields.push(`${name}=${value}`);
      }
      if (each.shadowRoot ?? each.contentDocument) read(each.shadowRoot ?? each.contentDocument);
    }
  };
  read(document);
  return { url: location.pathname + location.search, fields: fields.sort(), text };
})();
