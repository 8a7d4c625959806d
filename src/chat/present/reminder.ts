import { waitTopic } from "../../core/notice.js";
import type { Gate } from "../../core/wait.js";
import { receiptOf } from "../delivery/receipt.js";
import { bold, code, lines, oneLine } from "../markdown/span.js";
import { itemIn, originOf } from "./names.js";
import { dotted } from "./progress-card.js";
import { oneMessage, type Part, type Target } from "./rendered-message.js";

/** A short message that points to the card. There is none once its readers have nothing left to do. */
export async function reminderParts(target: Target, gate: Gate, conversation: string): Promise<Part[]> {
  const { words, data, services } = target;
  if (gate.status !== "open" || (await data.choicesAt(conversation, gate)).length === 0) return [];
  const cards = await services.store.outbox({ topic: waitTopic(gate), conversation });
  const replyTo = cards.flatMap((entry) => receiptOf(entry).card?.id ?? []).at(-1);
  const text = lines(
    ["⏰ ", words.stillWaiting, " ", bold(oneLine(gate.title, 200))],
    dotted(...(await originOf(target, gate.run)), itemIn(gate.step, words)),
    [words.showAgain, " ", code("/wf gates")],
  );
  return [{ ...oneMessage(target, text), replyTo }];
}
