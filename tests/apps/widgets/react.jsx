import { LexicalComposer } from "@lexical/react/LexicalComposer";
import { ContentEditable } from "@lexical/react/LexicalContentEditable";
import { LexicalErrorBoundary } from "@lexical/react/LexicalErrorBoundary";
import { OnChangePlugin } from "@lexical/react/LexicalOnChangePlugin";
import { RichTextPlugin } from "@lexical/react/LexicalRichTextPlugin";
import { $createParagraphNode, $createTextNode, $getRoot } from "lexical";
import { useEffect, useState } from "react";
import DatePicker from "react-datepicker";
import "react-datepicker/dist/react-datepicker.css";
import { createRoot } from "react-dom/client";
import Select from "react-select";
import { FRUITS } from "./fruits.js";

const OPTIONS = FRUITS.map((label) => ({ label, value: label }));
const EDITOR = {
  namespace: "notes",
  onError: reportError,
  editorState: () => $getRoot().append($createParagraphNode().append($createTextNode("Draft"))),
};

const $lines = () => $getRoot().getChildren().map((block) => block.getTextContent());

function Order() {
  const [fruit, setFruit] = useState(null);
  const [date, setDate] = useState(new Date(2024, 2, 4));
  const [notes, setNotes] = useState(["Draft"]);
  useEffect(() => {
    window.state = () => ({ fruit: fruit?.value, date: date?.toLocaleDateString("sv"), notes });
  });
  return (
    <>
      <label htmlFor="fruit">Fruit</label>
      <Select inputId="fruit" options={OPTIONS} value={fruit} onChange={setFruit} />
      <label htmlFor="delivery">Delivery</label>
      <DatePicker id="delivery" selected={date} onChange={setDate} popperPlacement="bottom-start" />
      <LexicalComposer initialConfig={EDITOR}>
        <RichTextPlugin
          contentEditable={<ContentEditable aria-label="Notes" />}
          ErrorBoundary={LexicalErrorBoundary}
        />
        <OnChangePlugin onChange={(editorState) => setNotes(editorState.read($lines))} />
      </LexicalComposer>
    </>
  );
}

createRoot(document.querySelector("main")).render(<Order />);
