import type { Services } from "../../app/services-port.js";
import type { Notice } from "../../core/notice.js";
import type { Run } from "../../core/state.js";
import type { Json } from "../../definition/plan.js";
import type { OutboxEntry } from "../../engine/store-port.js";
import { currentAddresses } from "../../operations/current-rules.js";
import { contentHash } from "../../system/content-hash.js";
import { buttonFor, subjectForRun } from "../actions.js";
import { excerptOf } from "../excerpt.js";
import { code, lines } from "../markdown/span.js";
import type { Reply } from "../present/rendered-message.js";
import { wordsFor } from "../words/words.js";
import { receiptOf } from "./receipt.js";

/**
 * Tells whoever started the run, and the admins, that an entry cannot be delivered. Each hears of one conversation's
 * trouble once for a run. Where no decision waits on it, an admin hears once a day for a workflow.
 */
export async function reportUndelivered(
  services: Services,
  entry: OutboxEntry,
  cause: string,
  { canResend = true } = {},
): Promise<void> {
  const { store, operations } = services;
  const { conversation, notice, run: id } = entry;
  // A report is itself a reply, so one that fails leads to no other.
  if (notice.kind === "progress" || notice.kind === "reply") return;
  const question = questionIn(notice);
  if (question && question.status !== "open") return;

  const words = wordsFor(services.config);
  const where = excerptOf(services, (await operations.absentCaller(conversation)).user?.name ?? conversation, 100);
  const reply: Reply = {
    spans: lines(
      `⚠️ ${question ? words.gateUndelivered(question.run, where) : words.messageUndelivered(id, where)}`,
      { text: excerptOf(services, cause, 300), quote: true },
      notice.kind === "gate" && [words.decideInstead, " ", code("/wf gates")],
    ),
    buttons: id !== undefined && canResend ? [buttonFor("resend", await subjectForRun(services, id), words)] : [],
  };
  const report: Notice = { kind: "reply", message: reply as unknown as Json };

  const run = id === undefined ? undefined : (await store.header(id))?.run;
  const initiator = run && (await initiatorOf(services, run, conversation));
  // It had been given up before, and someone asked for it again. They should hear that this failed too.
  const isResend = entry.error !== undefined && ["settled", "no-platform"].includes(receiptOf(entry).lastTry.outcome);
  for (const reader of new Set([initiator, ...(await operations.admins())])) {
    if (reader === undefined || reader === conversation) continue;
    const isPerRun = question !== undefined || reader === initiator;
    const occasion = isPerRun ? [id, question !== undefined] : [run?.workflow, new Date().toDateString()];
    // The store takes a commit with a given key only once.
    const key = `undelivered:${contentHash(JSON.stringify([reader, conversation, occasion, isResend && entry.attempts]))}`;
    await operations.commit({ key, outbox: [{ conversation: reader, notice: report }] });
  }
}

/** A card that a value addressed to someone without access would otherwise wait, unseen, until it expired. */
export async function reportRefusedAddress(services: Services, entry: OutboxEntry): Promise<void> {
  const named = entry.notice.kind === "gate" ? entry.notice.gate.named : undefined;
  const addresses = named && [...named.to, ...named.approvers, ...named.escalateTo];
  if (!(await currentAddresses(services.operations.records, addresses)).includes(entry.conversation)) return;
  await reportUndelivered(services, entry, "This is nobody whom the bot allows.", { canResend: false });
}

function questionIn(notice: Notice): { run: string; status: string } | undefined {
  if (notice.kind === "gate") return notice.gate;
  if (notice.kind === "question") return notice.question;
  return notice.kind === "permission" ? notice.permission : undefined;
}

/** Where the run was asked for, or the person's own conversation when that is the one that fails. */
async function initiatorOf({ operations }: Services, run: Run, failing: string): Promise<string | undefined> {
  const { conversation: askedIn, user } = run.trigger;
  const conversation = askedIn === failing && !user?.operator ? user?.id : askedIn;
  if (conversation === undefined) return undefined;
  const mayHear = await operations.mayReceive({ conversation, run: run.id, notice: { kind: "progress", run: run.id } });
  return mayHear ? conversation : undefined;
}
