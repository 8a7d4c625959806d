import { setTimeout as sleep } from "node:timers/promises";

export const CONVERSATIONS = 200;
export const RUNNING = 50;
export const GATES = 50;
/** Acknowledgements are exempt from a platform's limits, so people may act faster than the bot can post. */
const EVENTS_PER_SECOND = 25;

const file = (name, step) => ({ [`workflows/${name}.yaml`]: { name, concurrency: "parallel", steps: [step] } });
export const WORKFLOWS = {
  // Its count keeps changing, so its card always has an edit waiting.
  ...file("busy", {
    id: "each",
    kind: "map",
    over: { range: 100 },
    concurrency: 1,
    do: [{ id: "work", kind: "script", run: "sleep 5" }],
  }),
  ...file("ask", { id: "review", kind: "gate", title: "Go on?" }),
};

/** Acts for each seat at a fixed rate, however the bot keeps up. */
export function steadily(seats, act) {
  return Promise.all(
    seats.map((seat, number) => sleep((number * 1000) / EVENTS_PER_SECOND).then(() => act(seat, number))),
  );
}
