import type { Input, Plan } from "../../definition/plan.js";
import type { InputProblem } from "../../engine/command.js";
import { actionOf } from "../actions.js";
import { download, namedApart, namesOf, unusedFiles, withoutTranscripts } from "../intake/attachments.js";
import type { Context } from "../intake/context.js";
import type { PendingStart, Question } from "../intake/question-records.js";
import { closeQuestion, type Files, keepQuestion, prompt } from "../intake/questions.js";
import { lines, oneLine, paragraphs, type Rich } from "../markdown/span.js";
import type { Attachment } from "../platform-port.js";
import { runName } from "../present/names.js";
import { refuseBusy } from "./busy.js";
import { findPlan } from "./find-plan.js";
import { wantedFor, workflowUsage } from "./usage.js";

const MAX_FORM_FIELDS = 5;
const LISTED_PROBLEMS = 10;

/** Starts a run, or asks for the inputs that it lacks. A wrong value of an `asked` input is asked for again. */
export async function launch(
  context: Context,
  plan: Plan,
  draft: PendingStart,
  files: Files,
  asked: string[] = [],
): Promise<void> {
  const { words, incoming, isAdmin } = context;
  const isSilent = plan.quiet && draft.trigger.source === "chat";
  const unused = unusedFiles(plan, draft.inputs, files);
  const answer = await context.send(
    { type: "start", ...draft, attachments: files, cwd: incoming.cwd },
    isSilent && words.startedQuietly(plan.title ?? plan.name),
    unused.length > 0 && words.attachmentsUnused(namesOf(context, unused), plan.name),
  );
  if (!answer.refused) {
    const { status } = answer.run;
    context.notify((status === "queued" ? words.queued : words.started)(runName(answer.run)));
    if (plan.mode === "session") context.delivery.typeDuring(context.conversation, answer.run);
    return;
  }
  if (answer.refused === "busy") return refuseBusy(context, answer, plan.title ?? plan.name);
  const { problems } = answer;
  if (!problems) return context.refuse(answer, plan.name);
  const lacking = plan.inputs.filter(
    ({ name, type }) =>
      (type !== "path" || isAdmin) &&
      problems.some(({ input, problem }) => input === name && (problem === "missing" || asked.includes(name))),
  );
  if (lacking.length < problems.length) {
    return context.answer(paragraphs(describe(context, plan, problems), workflowUsage(plan, words)));
  }
  const inputs = { ...draft.inputs, ...Object.fromEntries(lacking.map(({ name }) => [name, undefined])) };
  const mistakes = problems.filter(({ problem }) => problem === "invalid");
  return ask(context, plan, { ...draft, inputs }, files, lacking, mistakes);
}

/** Goes on with a start once a prompt or a form is answered. */
export async function answerInputs(
  context: Context,
  question: Question & { kind: "inputs" },
  values: (string | undefined)[],
  attachments: Attachment[] = [],
): Promise<void> {
  const { draft, asked } = question;
  const plan = await findPlan(context, draft.workflow);
  const isFile = (name: string): boolean =>
    plan?.inputs.some((input) => input.name === name && input.type === "file") ?? false;
  // The question stays open after a failed download, so that the file can be sent again.
  const sent = plan && (await download(context, asked.some(isFile) ? attachments : withoutTranscripts(attachments)));
  if (!plan || !sent) return;
  const held = await closeQuestion(context, question);
  const files = namedApart([...held, ...sent]);
  const given = asked.map((name, index) => {
    return [name, (isFile(name) && files[held.length]?.name) || values[index]?.trim() || undefined];
  });
  await launch(context, plan, { ...draft, inputs: { ...draft.inputs, ...Object.fromEntries(given) } }, files, asked);
}

/** A form's fields go by their position, since an input's name may be longer than a platform allows. */
export const fieldName = (index: number): string => `input-${index}`;

/** Files come last, so that they seldom have to be held while something else is asked. */
async function ask(
  context: Context,
  plan: Plan,
  draft: PendingStart,
  files: Files,
  lacking: Input[],
  mistakes: InputProblem[],
): Promise<void> {
  const { words, incoming } = context;
  const typable = lacking.filter(({ type }) => type !== "file");
  const isForm = incoming.forms && typable.length > 0;
  const inputs = isForm ? typable.slice(0, MAX_FORM_FIELDS) : [...typable, ...lacking].slice(0, 1);
  const token = keepQuestion(context, { kind: "inputs", draft, asked: inputs.map(({ name }) => name) }, files);
  const complaint = describe(context, plan, mistakes);
  const [first] = inputs;
  if (first && !isForm) {
    const text = lines(
      complaint,
      words.askInput(plan.title ?? plan.name, first.name),
      oneLine(first.description ?? "", 500),
      words.replyWith(wantedFor(first, words)),
    );
    return prompt(context, token, text, first.name);
  }
  const fields = inputs.map((input, index) => ({
    name: fieldName(index),
    label: input.description ? `${input.name}: ${input.description}` : input.name,
    placeholder: wantedFor(input, words),
    required: true,
    long: input.type === "str" && !input.enum,
  }));
  context.reaction.form = { action: actionOf("fill", token), title: plan.title ?? plan.name, fields };
  if (mistakes.length > 0) context.notify(complaint);
  await context.commit();
}

function describe({ words, isAdmin }: Context, { inputs }: Plan, problems: InputProblem[]): Rich {
  const sentences = problems.slice(0, LISTED_PROBLEMS).map((problem) => {
    const input = inputs.find(({ name }) => name === problem.input);
    if (input?.type === "path" && !isAdmin) return words.pathForAdmins(input.name);
    return oneLine(words.problem(problem, input ? wantedFor(input, words) : ""), 400);
  });
  return lines(...sentences, problems.length > sentences.length && words.more(problems.length - sentences.length));
}
