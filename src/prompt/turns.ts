import type { PastTurn, Traits, Turn } from "../agent/agent-port.js";
import { fieldsOf } from "../agent/json-schema.js";
import type { JsonObject, Role, Skill } from "../definition/plan.js";

/** All that an agent is told about one attempt at a step, with references already filled in. */
export interface Assignment {
  identity?: string;
  stages: Pick<Role, "prepare" | "execute" | "report">;
  /** The workflow's rules, then the step's. */
  guidance: string[];
  task: string;
  skills: Skill[];
  schema?: JsonObject;
  /** The workspace file that the work is saved as. */
  out?: string;
  /** What the role asks for and this agent lacks, such as `the tool "browser"`. */
  lacking: string[];
  /** The names of the variables that its commands are given. */
  secrets?: string[];
  /** Its answer in the step that this one continues, as a person has edited it. */
  edited?: string;
  previous?: string;
  feedback?: string;
  lastError?: string;
  history: PastTurn[];
  images: string[];
  now?: string;
}

type Part = string | false | undefined;

/** The turns of an attempt, in order. Exactly one has the stage `execute`, and its answer is the work. */
export function renderTurns(assignment: Assignment, traits: Traits): Turn[] {
  const { stages, schema, history, images } = assignment;
  const preparation = [section("Prepare", stages.prepare), skillSection(assignment.skills, traits)];
  const preparesApart = Boolean(traits.session && stages.prepare);
  // Some models hide the text that comes before a tool call, so the work and the call never share a turn.
  const reportsApart = Boolean(traits.session && (stages.report || (schema && traits.structuredOutput)));
  const report = section("Report", join([stages.report, schema && reportRequest(schema, traits, !reportsApart)]));
  const turn = (stage: Turn["stage"], parts: Part[]): Turn => compose(stage, parts, assignment, traits);

  const pause = "Only prepare for now, and say briefly when you are ready. The task comes in the next message.";
  const preparing = preparesApart ? [turn("prepare", [...preparation, pause])] : [];
  const work = turn("execute", [
    ...(preparesApart ? [] : preparation),
    ...workSections(assignment, traits),
    reportsApart ? !stages.report && schema && reportNotice(schema) : report,
  ]);
  const reporting = reportsApart ? [turn("report", [report])] : [];
  const turns = [...preparing, work, ...reporting];

  if (images.length > 0) work.images = images;
  if (schema && traits.structuredOutput) (reporting[0] ?? work).schema = schema;
  if (history.length > 0 && traits.history) (preparing[0] ?? work).history = history;
  if (assignment.now) (preparing[0] ?? work).now = assignment.now;
  return turns;
}

/** Asks again for the report alone. An agent that keeps no session is shown its answer, so it need not redo the work. */
export function renderRepair(assignment: Assignment, traits: Traits, fault: { answer: string; problem: string }): Turn {
  const { schema = {} } = assignment;
  const parts = [
    !traits.session && section("Your answer", fault.answer),
    `Your report could not be used: ${fault.problem}.`,
    "The work is done, so do not repeat it. Give only the corrected report.",
    reportRequest(schema, traits, false),
  ];
  return { ...compose("repair", parts, assignment, traits), ...(traits.structuredOutput && { schema }) };
}

/** What is wrong with an answer that the agent can mend without doing the work again. */
export type Lapse = "blank" | "call-as-text" | "scattered" | "promise";

export function renderReminder(assignment: Assignment, traits: Traits, lapse: Lapse): Turn {
  const { out } = assignment;
  const remedy = traits.tools ? "Make it as a real tool call, or answer without it." : "Answer without it.";
  const reminders: Record<Lapse, string> = {
    blank: "Your last message had no answer in it. Finish the task if you have not, and give your answer now.",
    "call-as-text": `You wrote a tool call as text, so it was not run. ${remedy} If it was an example, put it in a code block.`,
    promise: "You said what you would do, and stopped. Do it now, and then give your answer.",
    scattered: "Your answer is spread over several messages. Give all of it in one, and call no tool.",
  };
  const saved = out && `Reply with the work itself and nothing else; it is saved as ${out}.`;
  return compose("execute", [reminders[lapse], "Repeat no action that is done.", saved], assignment, traits);
}

function compose(stage: Turn["stage"], parts: Part[], { identity }: Assignment, traits: Traits): Turn {
  if (identity && traits.systemPrompt) return { stage, system: identity, prompt: join(parts) };
  return { stage, prompt: join([identity, ...parts]) };
}

function workSections(assignment: Assignment, traits: Traits): Part[] {
  const { stages, task, out, lacking, previous, feedback, lastError, history, secrets = [] } = assignment;
  const before = [
    !traits.history && section("Conversation so far", history.map(quote).join("\n\n")),
    section("Your last answer, as a person has edited it", assignment.edited),
    section("How to work", stages.execute),
    section("Guidance", join(assignment.guidance)),
    secrets.length > 0 &&
      section(
        "Secrets",
        `Your commands have these variables: ${secrets.join(", ")}. Use them by name, and never print them.`,
      ),
    lacking.length > 0 &&
      section(
        "Hints",
        `This role was written for ${lacking.join(", ")}, which you may not have. Use the nearest that you do have.`,
      ),
  ];
  const after = [
    section("Your previous answer", previous),
    feedback && section("Requested changes", `${feedback}\n\nGive the whole revised work, not only what changed.`),
    section("Why the last attempt failed", lastError),
    out && section("Output", outRequest(out, traits)),
  ];
  // A task with nothing around it is sent exactly as it was written.
  const isAlone = ![...before, ...after, stages.prepare, stages.report, assignment.schema, assignment.skills[0]].some(
    Boolean,
  );
  return [...before, isAlone ? task : section("Task", task), ...after];
}

function outRequest(out: string, traits: Traits): string {
  const saved = `Your reply is saved as ${out} in the workspace, so give the file's content with no remarks around it.`;
  return traits.tools ? `${saved} If you write that file yourself, it is kept instead.` : saved;
}

function skillSection(skills: Skill[], traits: Traits): Part {
  if (skills.length === 0) return undefined;
  if (!traits.tools) return section("Skills", join(skills.map(({ name, text }) => `### ${name}\n\n${text.trim()}`)));
  const list = skills.map(({ name, description }) => `- ${name}: ${description}`).join("\n");
  return section("Skills", `Read any that you need with the \`load_skill\` tool.\n\n${list}`);
}

function reportRequest(schema: JsonObject, traits: Traits, comesWithWork: boolean): string {
  return `${howToReport(traits, comesWithWork)} Its fields must fit this JSON Schema:\n\n${JSON.stringify(schema)}`;
}

function howToReport({ structuredOutput, tools }: Traits, comesWithWork: boolean): string {
  if (!structuredOutput) {
    const below = comesWithWork ? " Put your answer below it." : "";
    return `Begin your reply with the report as YAML frontmatter, between two lines of three dashes.${below}`;
  }
  if (comesWithWork) return "Call the `submit_result` tool once with the report, and then give your answer in words.";
  if (!tools) return "Reply with the report alone, as one JSON object.";
  return "Call the `submit_result` tool once with the report, or reply with the report alone as one JSON object.";
}

/** Without a `report` stage, the fields may be all that says what the task is after. */
function reportNotice(schema: JsonObject): Part {
  const names = Object.keys(fieldsOf(schema)).join(", ");
  return `Answer in words for now. The next message asks for a report${names && ` with these fields: ${names}`}.`;
}

function quote({ user, assistant }: PastTurn): string {
  return `<user>\n${user}\n</user>\n<you>\n${assistant}\n</you>`;
}

function section(title: string, body: string | undefined): Part {
  return body?.trim() ? `## ${title}\n\n${body.trim()}` : undefined;
}

function join(parts: Part[]): string {
  return parts.flatMap((part) => (part ? part.trim() || [] : [])).join("\n\n");
}
