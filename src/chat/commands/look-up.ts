import { mayStart } from "../intake/access.js";
import { unquote } from "../intake/arguments.js";
import type { Context } from "../intake/context.js";
import { bold, code, italic, lines, oneLine, paragraphs, type Rich } from "../markdown/span.js";
import { findPlan } from "./find-plan.js";
import { type CommandName, commandUsage, isCommandName, SYNTAX, syntaxOf, workflowUsage } from "./usage.js";

/** Past this many workflows, the list drops their descriptions so as to stay within a few messages. */
const MAX_DESCRIBED = 40;
const LISTED_HITS = 5;

/** `/wf list` */
export async function listCommand(context: Context): Promise<void> {
  const { services, words } = context;
  const entries = (await services.engine.workflows()).filter(({ plan }) => mayStart(context, plan));
  if (entries.length === 0) return context.answer(words.noWorkflows);
  const rows = entries.map(({ name, plan, enabled }): Rich => {
    const about = entries.length <= MAX_DESCRIBED && plan?.description && `: ${oneLine(plan.description, 110)}`;
    const lacking = plan && services.engine.missing(plan).length > 0 && words.needsSetUp;
    const hindrance = plan ? (enabled ? lacking : words.disabled) : words.broken;
    return ["• ", code(name), about, hindrance && [" ", italic(`(${hindrance})`)]];
  });
  await context.answer(paragraphs(lines(bold(words.workflows), ...rows), [words.listHint, " ", syntaxOf("run")]));
}

/** `/wf help [NAME]` */
export async function helpCommand(context: Context, line: string): Promise<void> {
  const { services, words } = context;
  const name = unquote(line);
  const row = (command: CommandName): Rich => [syntaxOf(command), `: ${words.help[command]}`];
  if (name === "")
    return context.answer(lines(bold(words.helpTitle), ...Object.keys(SYNTAX).filter(isCommandName).map(row)));
  if (isCommandName(name) && !services.catalog.find(name)) return context.answer(row(name));
  const plan = await findPlan(context, name);
  if (!plan) return;
  await context.answer(
    paragraphs(lines(bold(plan.name), oneLine(plan.description ?? "", 500)), workflowUsage(plan, words)),
  );
}

/** `/wf kb QUERY` */
export async function knowledgeCommand(context: Context, query: string): Promise<void> {
  const { services, words } = context;
  if (query === "") return context.answer(commandUsage("kb", words));
  const hits = await services.knowledge.search(query, { limit: LISTED_HITS });
  const rows = hits.map(({ title, collection, snippet }) =>
    lines([bold(oneLine(title, 100)), ` · ${oneLine(collection, 40)}`], oneLine(snippet, 240)),
  );
  await context.answer(rows.length === 0 ? words.noHits : paragraphs(...rows));
}
