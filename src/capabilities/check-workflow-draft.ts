import { proposalOf, readDraft } from "../authoring/draft.js";
import { asText } from "../definition/render.js";
import type { BuiltIn } from "./built-in.js";

const TEXT = { type: "string" };

export const checkWorkflowDraft: BuiltIn = {
  required: ["draft"],
  outputs: { loads: { type: "boolean" }, name: TEXT, problems: TEXT, source: TEXT, proposal: TEXT },
  isIdempotent: true,

  async run({ args, services }) {
    const draft = readDraft(services, asText(args.draft));
    const loads = draft.problems.length === 0;
    const proposal = loads ? proposalOf(draft) : "";
    const outputs = {
      loads,
      name: draft.name,
      problems: draft.problems.join("\n"),
      source: loads ? draft.source : "",
      proposal,
    };
    return { result: JSON.stringify(outputs), outputs };
  },
};
