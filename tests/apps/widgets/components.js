import { defineCustomElements } from "@duetds/date-picker/custom-element";
import "@duetds/date-picker/dist/duet/themes/default.css";
import "@shoelace-style/shoelace/dist/components/option/option.js";
import "@shoelace-style/shoelace/dist/components/select/select.js";
import "@shoelace-style/shoelace/dist/themes/light.css";
import "trix";
import "trix/dist/trix.css";
import { FRUITS } from "./fruits.js";

defineCustomElements(window);

document.querySelector("main").innerHTML = `
  <sl-select label="Fruit">
    ${FRUITS.map((fruit) => `<sl-option value="${fruit}">${fruit}</sl-option>`).join("")}
  </sl-select>
  <label for="delivery">Delivery</label>
  <duet-date-picker identifier="delivery" value="2024-03-04"></duet-date-picker>
  <input id="notes" type="hidden" value="Draft">
  <trix-editor input="notes" aria-label="Notes"></trix-editor>`;

const [select, picker, trix] = document.querySelectorAll("sl-select, duet-date-picker, trix-editor");

// Trix is the last of the three to come up.
trix.addEventListener("trix-initialize", () => {
  window.state = () => ({
    fruit: select.value,
    date: picker.value,
    notes: trix.editor.getDocument().toString().replace(/\n$/, "").split("\n"),
  });
});
