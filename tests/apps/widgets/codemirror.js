import { basicSetup, EditorView } from "codemirror";

const view = new EditorView({
  doc: "Draft",
  extensions: [basicSetup, EditorView.contentAttributes.of({ "aria-label": "Notes" })],
  parent: document.querySelector("main"),
});

window.state = () => ({ notes: view.state.doc.toJSON() });
