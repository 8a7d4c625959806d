import { basename } from "node:path";
import * as z from "zod/mini";
import { readsText } from "../chat/commands/reads-text.js";
import { namedApart } from "../chat/intake/attachments.js";
import type { JsonObject, Plan } from "../definition/plan.js";
import { RefusedError } from "../operations/refused-error.js";
import { descriptionOf } from "../operations/workflows.js";
import { clip } from "../system/shorten.js";
import { optionalText, requiredText, withDefault } from "../tools/arguments.js";
import { runReport } from "../tools/run-report.js";
import { cancelTool, runTool, waitArgument, withInputs } from "../tools/run-tools.js";
import { defineTool, noSuchRun, type Tool, ToolError } from "../tools/tool.js";
import { containingArgument, isFoundBy, listTool, MAX_LISTED } from "../tools/workflow-tools.js";
import { readBytes } from "../workspace/files.js";
import type { ActingTurn } from "./turn.js";

/** A card shows all that a tap agrees to, and nobody reads more than this. */
const MAX_PROPOSED_LENGTH = 8000;
const POSTED = "The person sees this run's progress, gates and result in this conversation, so do not repeat them.";

/** It has no folders or personas, which are an author's business, and no other session's system prompt. */
export const sessionListTool = (turn: ActingTurn): Tool =>
  defineTool({
    name: listTool.name,
    title: listTool.title,
    description: "Lists the workflows that this person may start, with their inputs.",
    isReadOnly: true,
    input: { containing: containingArgument },
    async act({ operations }, { containing = "" }) {
      const offered = (await operations.workflows()).flatMap(({ name, plan, enabled }) => {
        if (!plan || !enabled || (plan.hidden && !turn.startsAtOnce(name))) return [];
        const description = clip(descriptionOf(plan) ?? "", 300) || undefined;
        return { name, title: plan.title, description, inputs: plan.inputs, takesText: readsText(plan) || undefined };
      });
      const found = offered.filter((one) => isFoundBy(containing, one));
      const more = found.length - MAX_LISTED;
      return {
        workflows: found.slice(0, MAX_LISTED),
        more: more > 0 ? `${more} more. Narrow the list with "containing".` : undefined,
      };
    },
  });

export const sessionRunTool = (turn: ActingTurn): Tool =>
  defineTool({
    name: runTool.name,
    title: runTool.title,
    description:
      "Starts a workflow for the person, or shows them a card with its inputs and a button that starts it. The answer says which.",
    isReadOnly: false,
    input: {
      workflow: requiredText("Its name, as cuegate_list gives it"),
      inputs: withDefault(z.looseObject({}), {}, "Its inputs, by name. A file is given as its path in your workspace"),
      text: optionalText("The message, for a workflow that cuegate_list marks takesText"),
      wait: waitArgument(0),
    },
    async act(caller, { workflow: name, inputs: given, text, wait }) {
      const entry = await turn.operations.workflow(name);
      if ("refused" in entry) throw new RefusedError(entry);
      const workflow = entry.name;
      const fileInputs = (entry.plan?.inputs ?? []).filter(({ name, type }) => type === "file" && given[name]);
      const attachments = namedApart(fileInputs.map(({ name }) => fileAt(turn, String(given[name]))));
      const files = Object.fromEntries(fileInputs.map(({ name }, index) => [name, attachments[index]?.name]));
      const inputs = { ...given, ...files } as JsonObject;
      const refusal = await turn.operations.checkStart({ workflow, inputs, attachments });
      if (refusal) throw new RefusedError(withInputs(caller, workflow, refusal));
      checkText(entry.plan, text);
      const key = turn.keyFor("start", workflow, given, text);
      if (!turn.startsAtOnce(workflow)) {
        if (JSON.stringify([inputs, text]).length > MAX_PROPOSED_LENGTH) {
          throw new ToolError(`The inputs are over ${MAX_PROPOSED_LENGTH} characters, which is too long for a card.`);
        }
        const held = attachments.map(({ name, bytes }) => ({ name, base64: Buffer.from(bytes).toString("base64") }));
        return turn.propose({ kind: "start", workflow, inputs, text, files: held }, key);
      }
      const trigger = { ...caller.start.trigger, text };
      const answer = await turn.operations.send(
        { type: "start", workflow, inputs, attachments, trigger, trusted: false },
        { key },
      );
      if (answer.refused === "duplicate") return { status: "started already", run: answer.run, note: POSTED };
      if (answer.refused) throw new RefusedError(answer);
      const view = await caller.follow(answer.run.id, { waitMs: wait * 1000 });
      return { ...(await runReport(caller, view, 0)), note: POSTED };
    },
  });

export const sessionCancelTool = (turn: ActingTurn): Tool =>
  defineTool({
    name: cancelTool.name,
    title: cancelTool.title,
    description: `${cancelTool.description} The person may be asked to confirm it.`,
    isReadOnly: false,
    input: { run: requiredText("A run's id") },
    async act(caller, { run }) {
      const view = await turn.operations.view(run, "outline");
      if (!view) throw noSuchRun(run);
      if (!view.actions.includes("cancel")) throw new ToolError(`${run} is ${view.status}, or not theirs to cancel.`);
      const key = turn.keyFor("cancel", run);
      if (!turn.startsAtOnce(view.workflow)) return turn.propose({ kind: "cancel", run, workflow: view.workflow }, key);
      const { data, text } = await cancelTool.call(caller, { run });
      if (!data) throw new ToolError(text);
      return data;
    },
  });

/** A card would show these words as a part of what is agreed to, and no step would get them. */
export function checkText(plan: Plan | undefined, text: string | undefined): void {
  if (!plan || !text?.trim() || readsText(plan)) return;
  throw new ToolError(`${plan.name} would ignore "text". Put what it needs in its inputs, and leave "text" out.`);
}

/** A file of the session's own workspace, such as one that the person has sent. */
export function fileAt({ run }: ActingTurn, path: string): { name: string; bytes: Uint8Array } {
  try {
    return { name: basename(path), bytes: readBytes({ workspace: run.workspace, readable: [] }, path) };
  } catch (error) {
    throw new ToolError((error as Error).message);
  }
}
