import StarterKit from "@tiptap/starter-kit";
import { EditorContent, useEditor } from "@tiptap/vue-3";
import { VueDatePicker } from "@vuepic/vue-datepicker";
import "@vuepic/vue-datepicker/dist/main.css";
import { createApp, h, onMounted, ref } from "vue";
import Multiselect from "vue-multiselect";
import "vue-multiselect/dist/vue-multiselect.css";
import { FRUITS } from "./fruits.js";

const model = (held) => ({
  modelValue: held.value,
  "onUpdate:modelValue": (value) => (held.value = value),
});

createApp({
  setup() {
    const fruit = ref(null);
    const date = ref(new Date(2024, 2, 4));
    const editor = useEditor({
      content: "<p>Draft</p>",
      extensions: [StarterKit],
      editorProps: { attributes: { "aria-label": "Notes" } },
    });
    onMounted(() => {
      window.state = () => ({
        fruit: fruit.value,
        date: date.value?.toLocaleDateString("sv"),
        notes: editor.value.getText({ blockSeparator: "\n" }).split("\n"),
      });
    });
    return () => [
      h(Multiselect, { ...model(fruit), options: FRUITS, showLabels: false, "aria-label": "Fruit" }),
      h(VueDatePicker, {
        ...model(date),
        ariaLabels: { input: "Delivery" },
        autoApply: true,
        formats: { input: "MM/dd/yyyy" },
        textInput: true,
        timeConfig: { enableTimePicker: false },
      }),
      h(EditorContent, { editor: editor.value }),
    ];
  },
}).mount("main");
