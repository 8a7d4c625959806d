import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { script } from "../../chat/stage.js";
import { workflow } from "../../support/app.js";

/**
 * The ledger is a file that steps, people and the harness append to, so it shows what really ran and in what order.
 * A line is a verb and a subject. An execution is named TAG/STEP/DETAIL, where the detail tells rounds and items apart.
 */
export const note = (home: string, line: string): void => appendFileSync(join(home, "ledger"), `${line}\n`);

export function readLedger(home: string) {
  const lines = readFileSync(join(home, "ledger"), "utf8").split("\n").filter(Boolean);
  return lines.map((line) => {
    const [verb, subject, pid] = line.split(" ");
    const [tag, step] = subject.split("/");
    return { verb, subject, tag, step, pid: Number(pid) };
  });
}

/** It is a grandchild of the bot, and would stay for minutes if it outlived the bot. */
const WORK = `echo "began $2 $$" >> "$HOME/ledger"
sleep 0.04
kill -0 "$1" 2>/dev/null || exec sleep 300
echo "$2"
`;
const work = (id, detail = "", more = {}, after = "true") =>
  script(id, `sh "$HOME/work.sh" $PPID "$WF_INPUT_TAG/${id}/${detail}"; ${after}`, more);
const idempotent = { idempotent: true };
const inputs = [{ name: "tag", required: true }];
const tagged = { tag: "{{trigger.payload.tag}}" };

export const WEBHOOK_SECRET = "planted-webhook-secret";
export const commandAgent = {
  command: ["sh", "-c", 'sh "$HOME/work.sh" $PPID "$(grep -o "t[0-9]*/draft/[a-z]*" | head -1)"'],
};
/** The steps that may run again only when a person says so. */
export const RUN_ONCE = ["prepare", "ask", "draft", "inner", "publish"];
/** The steps up to the gate, which a run that is approved passes once. */
const STAGES = ["prepare", "item", "ask", "skip", "inner", "draft", "publish"];

export const ledgerFiles = {
  ledger: "",
  "work.sh": WORK,
  ...workflow("child", [work("inner")], { inputs }),
  ...workflow("ping", [work("ping", "", idempotent)], {
    inputs,
    concurrency: "queue",
    triggers: [
      { event: "ping", inputs: tagged },
      { webhook: { secret: WEBHOOK_SECRET }, inputs: tagged },
    ],
  }),
  ...workflow(
    "everything",
    [
      work("prepare", "", { observe: { label: "Seen", from: "result", as: "inline" } }),
      { id: "each", kind: "map", over: { range: 3 }, concurrency: 2, do: [work("item", "$WF_ITEM", idempotent)] },
      {
        id: "route",
        kind: "switch",
        on: "{{input.way}}",
        cases: { model: [{ id: "ask", kind: "agent", prompt: "{{input.tag}}/ask/", tools: [] }] },
        default: [work("skip", "", idempotent)],
      },
      { id: "sub", kind: "workflow", call: "child", with: { tag: "{{input.tag}}" } },
      work("attempt", "$WF_STEP_AGAIN_FEEDBACK", idempotent),
      script(
        "judge",
        `case $WF_STEP_ATTEMPT_RESULT in */more) ok=true ;; *) ok=false ;; esac; echo "{\\"ok\\": $ok}"`,
        {
          ...idempotent,
          outputs: { ok: "bool" },
        },
      ),
      { id: "again", kind: "repeat", from: "attempt", until: "{{steps.judge.ok}}", feedback: "more" },
      { id: "tell", kind: "capability", call: "send_message", with: { text: "{{input.tag}}/told/" } },
      { id: "draft", kind: "agent", agent: "plain", prompt: "{{input.tag}}/draft/{{steps.review.feedback}}" },
      { id: "review", kind: "gate", title: "Ship it?", summary: "{{steps.draft.result}}", reviseTo: "draft" },
      work("publish"),
    ],
    { inputs: [...inputs, { name: "way", default: "plain" }], concurrency: "parallel", sequential: true },
  ),
};

/** What the ledger shows to have gone wrong, in words. */
export function ledgerFaults(home: string): string[] {
  const faults: string[] = [];
  const counts = new Map<string, number>();
  const count = (verb: string, subject: string) => counts.get(`${verb} ${subject}`) ?? 0;
  const furthest = new Map<string, number>();
  for (const { verb, subject, tag, step } of readLedger(home)) {
    if (verb === "began") {
      const stage = STAGES.indexOf(step);
      const isPassed = stage >= 0 && stage < (furthest.get(tag) ?? 0);
      if (count("finished", subject) > 0 || isPassed) faults.push(`${subject} ran after it had finished`);
      if (step === "publish" && count("approved", tag) === 0) faults.push(`${subject} ran unapproved`);
      if (RUN_ONCE.includes(step) && count("began", subject) > count("resumed", tag)) {
        faults.push(`${subject} ran again by itself`);
      }
      furthest.set(tag, Math.max(stage, furthest.get(tag) ?? 0));
    }
    counts.set(`${verb} ${subject}`, count(verb, subject) + 1);
  }
  return faults;
}
