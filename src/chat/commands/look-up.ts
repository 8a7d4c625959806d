import { bold, code, italic, lines, oneLine, paragraphs, type Rich } from "../markdown/span.js";
import { withoutMarkup } from "../markdown/without-markup.js";
import { aboutWorkflow } from "../menu.js";
import type { ChatCommand } from "./command.js";
import { startCommand } from "./start.js";
import { commandUsage, syntaxOf } from "./usage.js";

/** Past this many workflows, the list drops their descriptions so as to stay within a few messages. */
const MAX_DESCRIBED = 40;
const LISTED_HITS = 5;

export const listCommand: ChatCommand = {
  name: "list",
  about: { en: "the workflows that you can start", zh: "列出你可以启动的工作流" },
  parameters: [],
  async run(context) {
    const { services, operations, words } = context;
    const entries = (await operations.workflows()).filter(({ plan }) => !plan?.hidden);
    if (entries.length === 0) return context.answer(words.noWorkflows);
    const rows = entries.map(({ name, plan, enabled }): Rich => {
      const described = entries.length <= MAX_DESCRIBED && plan && oneLine(aboutWorkflow(plan), 110);
      const about = described && `: ${described}`;
      const lacking = plan && services.operations.missing(plan).length > 0 && words.needsSetUp;
      const state = plan ? (enabled ? lacking : words.disabled) : words.broken;
      return ["• ", code(name), about, state && [" ", italic(`(${state})`)]];
    });
    const hint = [words.listHint, " ", syntaxOf(startCommand)];
    await context.answer(paragraphs(lines(bold(words.workflows), ...rows), hint));
  },
};

export const knowledgeCommand: ChatCommand = {
  name: "kb",
  about: { en: "search the knowledge base", zh: "搜索知识库" },
  parameters: [
    { name: "query", about: { en: "What to find", zh: "关键词" }, as: "text", placeholder: "QUERY", required: true },
  ],
  async run(context, query) {
    const { operations, words } = context;
    if (query === "") return context.answer(commandUsage(knowledgeCommand, words));
    const hits = await operations.knowledge.search(query, { limit: LISTED_HITS, restate: withoutMarkup });
    const rows = hits.map(({ title, collection, snippet }) =>
      lines([bold(oneLine(title, 100)), ` · ${oneLine(collection, 40)}`], oneLine(snippet, 240)),
    );
    await context.answer(rows.length === 0 ? words.noHits : paragraphs(...rows));
  },
};
