import { randomBytes } from "node:crypto";
import type { Actor } from "../../core/state.js";
import type { JsonObject } from "../../definition/plan.js";
import { RecordSpace } from "../../engine/record-space.js";
import type { ExtraWrites, InterfaceServices } from "../../operations/operations-port.js";
import type { ScheduleRequest } from "../../operations/schedule-records.js";
import type { ScheduleView } from "../../operations/schedules.js";
import { KeyedQueue } from "../../system/keyed-queue.js";
import { nextTime } from "../../system/timing.js";
import { actionOf } from "../actions.js";
import { type Context, replyTo } from "../intake/context.js";
import { bold, lines, paragraphs, type Rich } from "../markdown/span.js";
import { makeSchedule, unschedule } from "../schedules/commands.js";
import { contents, headline, timeText, titleOf } from "../schedules/describe.js";
import { nameOf } from "../words/words.js";
import { proposalWords } from "./words.js";

const OPEN_MS = 24 * 60 * 60_000;

/** What a session's agent may not do by itself, and so offers to the person. */
export type Proposed =
  | { kind: "start"; workflow: string; inputs: JsonObject; text?: string; files: { name: string; base64: string }[] }
  | { kind: "schedule"; request: ScheduleRequest }
  | { kind: "cancel"; run: string; workflow: string }
  | { kind: "unschedule"; schedule: ScheduleView };

/** The button carries only a token, so that a tap does exactly what the card showed. */
type Proposal = { proposed: Proposed; person: string; conversation: string; until: number };

const PROPOSALS = new RecordSpace<Proposal>("chat-proposals");
const topicOf = (token: string): string => `proposal:${token}`;

/** Presses are not taken in turn, and two taps on one button must not both find it open. */
const taps = new KeyedQueue();

/** What to commit so that a person is shown a proposal, with its one button. */
export function proposalWrites(
  services: InterfaceServices,
  { user, conversation }: { user: Actor; conversation: string },
  proposed: Proposed,
): ExtraWrites {
  const words = proposalWords(services.config);
  const token = randomBytes(12).toString("base64url");
  const until = Date.now() + OPEN_MS;
  const isShared = conversation !== user.id && !user.operator;
  const text = paragraphs(
    words.question[proposed.kind],
    describe(services, proposed),
    isShared && words.forWhom(nameOf(user)),
  );
  const buttons = [
    { label: words.button[proposed.kind], action: actionOf("accept", token), style: "primary" as const },
  ];
  return {
    outbox: [{ ...replyTo(services, conversation, text, { buttons, isCard: true }), topic: topicOf(token) }],
    records: [PROPOSALS.put(token, { proposed, person: user.id, conversation, until }, until)],
  };
}

/** Carries out a proposal as the person who tapped. If that is refused, it stays open for another try. */
export function accept(context: Context, token: string): Promise<void> {
  return taps.run(token, async () => {
    const { services, sender, conversation } = context;
    const words = proposalWords(services.config);
    const proposal = await services.operations.records.get(PROPOSALS, token);
    if (!proposal || proposal.until < Date.now()) return context.answer(words.closed);
    if (proposal.person !== sender.id || proposal.conversation !== conversation) return context.answer(words.notYours);
    const { proposed } = proposal;
    const text = paragraphs(`✓ ${words.accepted}`, describe(services, proposed));
    const { notice } = context.outboxMessage(text, { isCard: true });
    await carryOut(context, proposed, {
      records: [PROPOSALS.remove(token)],
      rewrites: [{ topic: topicOf(token), notice }],
    });
  });
}

async function carryOut(context: Context, proposed: Proposed, closing: ExtraWrites): Promise<void> {
  if (proposed.kind === "schedule") return makeSchedule(context, proposed.request, closing);
  if (proposed.kind === "unschedule") return unschedule(context, proposed.schedule.id, closing);
  const { operations, incoming, conversation } = context;
  const writes = { ...closing, key: incoming.key };
  const answer = await operations.send(
    proposed.kind === "cancel"
      ? { type: "cancel", run: proposed.run }
      : {
          type: "start",
          workflow: proposed.workflow,
          inputs: proposed.inputs,
          attachments: proposed.files.map(({ name, base64 }) => ({ name, bytes: Buffer.from(base64, "base64") })),
          trigger: { source: "chat", text: proposed.text, conversation },
          // A model chose the values, whoever has agreed to them.
          trusted: false,
        },
    writes,
  );
  if (answer.refused) return context.refuse(answer, proposed.kind === "cancel" ? proposed.run : proposed.workflow);
  context.notify(proposalWords(context.services.config).accepted);
}

function describe(services: InterfaceServices, proposed: Proposed): Rich {
  const { config } = services;
  const title = (workflow: string): Rich => bold(titleOf(services, workflow));
  if (proposed.kind === "cancel") return [title(proposed.workflow), ` · ${proposed.run}`];
  if (proposed.kind === "start") return lines(title(proposed.workflow), contents(proposed));
  const request = proposed.kind === "schedule" ? proposed.request : proposed.schedule;
  const { timing, zone } = request;
  const first = proposed.kind === "schedule" || "at" in timing ? nextTime(timing, zone, Date.now()) : undefined;
  const when = first && proposalWords(config)["at" in timing ? "once" : "first"](timeText(first, zone, config), zone);
  return lines(headline(services, request), when || undefined, contents(request));
}
