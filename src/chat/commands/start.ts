import { parseList } from "../../definition/inputs.js";
import type { Input, Json, Plan } from "../../definition/plan.js";
import { parseArguments, takeWord } from "../intake/arguments.js";
import { download, namedApart, transcriptOf, withoutTranscripts } from "../intake/attachments.js";
import type { Context } from "../intake/context.js";
import type { PendingStart } from "../intake/question-records.js";
import { lines, paragraphs } from "../markdown/span.js";
import type { Attachment } from "../platform-port.js";
import { type ChatCommand, WORKFLOW } from "./command.js";
import { findPlan } from "./find-plan.js";
import { launch } from "./launch.js";
import { repliedFiles, withQuotedText } from "./quotes.js";
import { readsText } from "./reads-text.js";
import { commandUsage, isNeeded, workflowUsage } from "./usage.js";

const AUTHORING_WORKFLOW = "new-workflow";
const LISTED_PROBLEMS = 5;

export const startCommand: ChatCommand = {
  name: "run",
  about: { en: "start a workflow; missing inputs are asked for", zh: "启动工作流，缺少的输入会向你询问" },
  parameters: [
    WORKFLOW,
    {
      name: "inputs",
      about: { en: 'Inputs, as name=value name="two words"', zh: '输入，如 name=value name="两个 词"' },
      as: "text",
      placeholder: "name=value …",
    },
    { name: "file", about: { en: "A file for the workflow", zh: "交给工作流的文件" }, as: "file" },
  ],
  async run(context, line) {
    const [name, rest] = takeWord(line);
    if (name === "") return context.answer(lines(commandUsage(startCommand, context.words), context.words.seeList));
    return startTyped(context, name, rest);
  },
};

export const newCommand: ChatCommand = {
  name: "new",
  about: { en: "have a new workflow drafted, for an admin to approve", zh: "起草新的工作流，由管理员审批" },
  parameters: [
    {
      name: "description",
      about: { en: "What it should do", zh: "它应当做什么" },
      as: "text",
      placeholder: "DESCRIPTION",
      required: true,
    },
  ],
  async run(context, description) {
    const plan = await findPlan(context, AUTHORING_WORKFLOW);
    if (plan) await startWith(context, plan, draftFromText(context, plan, description, "chat"));
  },
};

/** Starts a workflow from typed arguments. */
export async function startTyped(context: Context, name: string, line: string): Promise<void> {
  const { words } = context;
  const plan = await findPlan(context, name);
  if (!plan) return;
  const names = plan.inputs.map((input) => input.name);
  const takesProse = names.length === 0 && readsText(plan);
  const { values, text: typed, problems } = parseArguments(takesProse ? "" : line, names);
  const spoken = takesVoiceAsFile(plan) ? "" : transcriptOf(attachmentsOf(context));
  const text = [takesProse ? line : typed, spoken].filter(Boolean).join("\n");
  const bare = text === "" ? undefined : inputForText(plan);
  const complaints = problems.slice(0, LISTED_PROBLEMS).map(({ kind, name }) => words[kind](name));
  if (bare && !values.has(bare.name)) values.set(bare.name, text);
  else if (text !== "" && (bare || !readsText(plan))) complaints.push(words.strayText(context.excerpt(text, 60)));
  if (complaints.length > 0) return context.answer(paragraphs(lines(...complaints), workflowUsage(plan, words)));

  const inputs = [...values].map(([input, value]) => [input, valueFor(plan, input, value)]);
  return startWith(context, plan, draftOf(context, plan, Object.fromEntries(inputs), "chat", text));
}

/** A slash command whose options the platform has taken apart. */
export async function invoke(
  context: Context,
  { workflow, values, files }: { workflow: string; values: Record<string, string>; files: Record<string, Attachment> },
): Promise<void> {
  const plan = await findPlan(context, workflow);
  const sent = plan && (await download(context, Object.values(files)));
  if (!plan || !sent) return;
  const inputs = { ...values, ...Object.fromEntries(Object.keys(files).map((input, at) => [input, sent[at]?.name])) };
  await launch(context, plan, draftOf(context, plan, inputs, "chat", ""), sent);
}

/** A start in which the whole text is one value, whatever it holds. */
export function draftFromText(context: Context, plan: Plan, text: string, source: "chat" | "message"): PendingStart {
  const input = text === "" ? undefined : inputForText(plan);
  return draftOf(context, plan, input && isNeeded(input) ? { [input.name]: text } : {}, source, text);
}

/** Starts a draft with the attachments of the event's message, and what it quotes. */
export async function startWith(context: Context, plan: Plan, draft: PendingStart): Promise<void> {
  const sent = attachmentsOf(context);
  const files = await download(context, takesVoiceAsFile(plan) ? sent : withoutTranscripts(sent));
  if (!files) return;
  const input = inputForText(plan);
  const use = { input, isInputNeeded: input !== undefined && isNeeded(input), readsText: readsText(plan) };
  const replied = await repliedFiles(context, plan, draft, files);
  await launch(context, plan, withQuotedText(context, draft, use), namedApart([...files, ...replied]));
}

function draftOf(
  context: Context,
  plan: Plan,
  inputs: PendingStart["inputs"],
  source: string,
  text: string,
): PendingStart {
  const trigger = { source, text: text || undefined, user: context.actor, conversation: context.conversation };
  return { workflow: plan.name, inputs, trigger };
}

/** The only required input, or the only input of a workflow that has no other use for text. */
function inputForText(plan: Plan): Input | undefined {
  const all = plan.inputs.filter(({ type }) => type !== "file");
  // Words are the task and not the repository, which is asked for.
  const typable = all.some(({ type }) => type !== "repo") ? all.filter(({ type }) => type !== "repo") : all;
  const needed = typable.filter(isNeeded);
  const candidates = needed.length > 0 || readsText(plan) ? needed : typable;
  return candidates.length === 1 ? candidates[0] : undefined;
}

function attachmentsOf({ incoming }: Context): Attachment[] {
  return incoming.kind === "message" ? incoming.attachments : [];
}

/** A transcript is text, unless the workflow needs a file, or has a use for one and none for text. */
function takesVoiceAsFile(plan: Plan): boolean {
  const files = plan.inputs.filter(({ type }) => type === "file");
  return files.some(isNeeded) || (files.length > 0 && !readsText(plan) && !inputForText(plan));
}

/** A phone curls the quotes inside a list too. */
function valueFor({ inputs }: Plan, name: string, value: string): Json {
  const isList = inputs.some((input) => input.name === name && input.type === "list");
  return (isList && (parseList(value) ?? parseList(value.replace(/[“”]/g, '"')))) || value;
}
