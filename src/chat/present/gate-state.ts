import type { Decision, Gate } from "../../core/wait.js";
import { asText } from "../../definition/render.js";
import { fieldsOf } from "../../operations/run-view.js";
import { bold, italic, lines, oneLine, type Rich } from "../markdown/span.js";
import { momentOf, type Words } from "../words/words.js";
import { labelOf, valueLines } from "./fields.js";
import { peopleNamed, personName } from "./names.js";
import { dotted } from "./progress-card.js";
import type { Target } from "./rendered-message.js";

const LISTED_FILES = 5;
const VERDICT_ICONS = { approve: "✅", revise: "✏️", reject: "🚫", edit: "✏️", answer: "✅" };

/** What a reader of an open card should know first: what is amiss, who has edited it, and who has approved. */
export async function standing(target: Target, gate: Gate, reader: string): Promise<Rich> {
  const { words } = target;
  const { approvals = 1, approvedBy = [], escalation } = gate;
  const count = words.approvalCount(approvedBy.length, approvals);
  const approved = approvedBy.length > 0 && words.decided("approve", await namesOf(target, approvedBy));
  return lines(
    warnings(gate, words),
    await lastEdit(target, gate),
    approvals > 1 && (approved ? `☑️ ${dotted(approved, count)}` : words.needsApprovals(approvals)),
    escalation?.isDone && `⏫ ${words.escalated(await peopleNamed(target, escalation.to, reader))}`,
  );
}

function warnings({ missing, foreign = [], changed = [], files, leadsToKnowledge }: Gate, words: Words): Rich {
  const withheld = files.filter((file) => file.withheld).map(({ name }) => name);
  const texts = [
    changed.length > 0 && words.askedAgain(nameList(changed, words)),
    missing !== undefined && words.noFiles(oneLine(missing, 100)),
    foreign.length > 0 && words.foreignFiles(nameList(foreign, words)),
    withheld.length > 0 && words.fileWithheld(nameList(withheld, words)),
    leadsToKnowledge === true && words.filedForAll,
  ];
  return lines(...texts.map((text) => text && `⚠️ ${text}`));
}

/** The next approver must see an edited value even where the author's summary leaves it out. */
async function lastEdit(target: Target, gate: Gate): Promise<Rich> {
  const { edited, summary } = gate;
  if (!edited) return undefined;
  const all = fieldsOf(gate);
  const fields = all.filter(({ name }) => edited.fields.includes(name));
  const unseen = fields.filter((field) => !summary.includes(asText(field.default ?? "")));
  const labels = oneLine(target.words.listed(fields.map((field) => labelOf(field, all))), 120);
  return lines(
    `✏️ ${dotted(target.words.decided("edit", await personName(target, edited.by)), labels)}`,
    valueLines(unseen, all, (field) => field.default, target.words),
  );
}

export function nameList(names: string[], words: Words): string {
  const listed = names.slice(0, LISTED_FILES).map((name) => oneLine(name.replace(/^uploads\/(answer-\w+\/)?/, ""), 50));
  const more = names.length - listed.length;
  return `${listed.join(", ")}${more > 0 ? ` ${words.more(more)}` : ""}`;
}

/** Who it is for, and until when. */
export async function terms(
  target: Target,
  { approvers, barred, expiresAt, asks }: Gate,
  reader: string,
): Promise<Rich> {
  const { words, services } = target;
  const people =
    approvers &&
    (await peopleNamed(
      target,
      approvers.filter((one) => one !== barred),
      reader,
    ));
  return italic(
    dotted(
      people && (asks ? words.answerers(people) : words.approvers(people)),
      barred !== undefined && !approvers && words.notInitiator,
      words.expires(momentOf(expiresAt, services.config)),
    ),
  );
}

export async function verdict(target: Target, gate: Gate): Promise<Rich> {
  const { words, data } = target;
  const { run, status, decision, approvedBy, asks } = gate;
  if (status === "expired") return bold(`⌛ ${asks ? words.askExpired : words.gateExpired}`);
  if (!decision) {
    const now = await data.run(run);
    return bold(`⏹️ ${(now?.ending ?? now?.status) === "cancelled" ? words.gateCancelled : words.gateWithdrawn}`);
  }
  const { choice, feedback, override, values = {} } = decision;
  const who = await namesOf(target, choice === "approve" && approvedBy ? approvedBy : [decision]);
  const answered = fieldsOf(gate).filter(({ name }) => Object.hasOwn(values, name));
  return lines(
    bold(dotted(`${VERDICT_ICONS[choice]} ${words.decided(choice, who)}`, override && words.overridden)),
    feedback !== undefined && { text: oneLine(feedback, 300), quote: true },
    choice !== "edit" && (await lastEdit(target, gate)),
    valueLines(answered, fieldsOf(gate), ({ name }) => values[name], words),
  );
}

async function namesOf(target: Target, decisions: Decision[]): Promise<string> {
  return oneLine(target.words.listed(await Promise.all(decisions.map(({ by }) => personName(target, by)))), 200);
}
