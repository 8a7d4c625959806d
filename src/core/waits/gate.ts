import { fail } from "../frame.js";
import { answerAsk } from "../kinds/ask.js";
import { decide, leaveGate } from "../kinds/gate.js";
import { closeCard, soundAlarm } from "../kinds/people.js";
import { isKind } from "../machine.js";
import type { WaitRules } from "../rules-port.js";
import { turnDown } from "../turn-down.js";

/** The wait for people, at a gate or an ask. */
export const gateWaitRules: WaitRules<"gate"> = {
  parks: true,
  card: (gate) => ({ kind: "gate", gate }),
  answer(machine, node, gate, answer) {
    if (isKind(node, "gate")) return decide(machine, node, gate, answer);
    if (!isKind(node, "ask") || answer.choice !== "answer") return "choice-not-offered";
    answerAsk(machine, node, gate, answer);
    return undefined;
  },
  alarm(machine, node, gate) {
    if (isKind(node, "gate") || isKind(node, "ask")) soundAlarm(machine, node, gate);
  },
  expire(machine, node, gate) {
    if (!isKind(node, "gate") && !isKind(node, "ask")) return;
    closeCard(machine, node, { ...gate, status: "expired" });
    if (isKind(node, "gate")) leaveGate(machine, node);
    else if (node.step.continuesOnError) fail(machine, node, "nobody answered in time");
    else turnDown(machine, node);
  },
};
