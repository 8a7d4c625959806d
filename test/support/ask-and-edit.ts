import { workflow } from "./app.js";
import { gate, script } from "./steps.js";

const fields = [
  { name: "keep", type: "list", enum: ["a", "b", "c"], required: true },
  { name: "count", type: "int", default: 1 },
  { name: "notes", type: "file" },
];
const end =
  'echo "$WF_STEP_DRAFT_RESULT $WF_STEP_PICK_KEEP $WF_STEP_PICK_COUNT $(cat "${WF_STEP_PICK_NOTES:-/dev/null}")."';

/** The workflow `flow`: an ask with a field of each sort, and then a gate that can be edited. */
export const askAndEdit = workflow("flow", [
  { id: "pick", kind: "ask", title: "Which ones?", fields },
  script("draft", "echo Theirs"),
  gate("review", { summaryFrom: "{{steps.draft.result}}", edit: ["draft"] }),
  script("end", end),
]);
