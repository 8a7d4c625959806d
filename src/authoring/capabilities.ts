import type { Services } from "../app/services-port.js";
import { asText } from "../definition/render.js";
import type { Capability } from "../steps/capability-port.js";
import { proposalOf, readDraft, saveDraft } from "./draft.js";
import { briefingFor } from "./guide.js";

/** What the shipped `new-workflow` calls. The services come late, because they are built from the capabilities. */
export function authoringCapabilities(services: () => Services): Record<string, Capability> {
  return {
    describe_workflow_format: (_args, { run }) => briefingFor(services(), run),

    check_workflow_draft({ draft: answer }) {
      const draft = readDraft(services(), asText(answer));
      const loads = draft.problems.length === 0;
      return { loads, name: draft.name, problems: draft.problems.join("\n"), proposal: loads ? proposalOf(draft) : "" };
    },

    save_workflow_draft({ draft: answer }) {
      // Checked again, because days may have passed at the gate.
      const draft = readDraft(services(), asText(answer));
      if (draft.problems.length > 0) throw new Error(`nothing was saved: ${draft.problems.join("\n")}`);
      saveDraft(draft);
      const command = `/wf run ${/\s/.test(draft.name) ? `"${draft.name}"` : draft.name}`;
      const triggers = draft.plan?.triggers.length ? "Its triggers are live. " : "";
      return `Saved \`workflows/${draft.fileName}\`. ${triggers}To start it now: \`${command}\``;
    },
  };
}
