import { readDraft, saveDraft } from "../authoring/draft.js";
import { asText } from "../definition/render.js";
import type { BuiltIn } from "./built-in.js";

export const saveWorkflowDraft: BuiltIn = {
  required: ["draft"],
  outputs: {},
  isIdempotent: true,

  async run({ args, services }) {
    // Checked again, because days may have passed at the gate.
    const draft = readDraft(services, asText(args.draft));
    if (draft.problems.length > 0) throw new Error(`nothing was saved: ${draft.problems.join("\n")}`);
    saveDraft(draft);
    const command = `/wf run ${/\s/.test(draft.name) ? `"${draft.name}"` : draft.name}`;
    const triggers = draft.plan?.triggers.length ? "Its triggers are live. " : "";
    return { result: `Saved \`workflows/${draft.fileName}\`. ${triggers}To start it now: \`${command}\`` };
  },
};
