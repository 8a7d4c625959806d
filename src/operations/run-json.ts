import type { Gate } from "../core/wait.js";

/** Where the values that are not Markdown stand in `summary`, each from its start up to its end. */
type GateJson<One> = Omit<One, "parts"> & { exactRanges?: [start: number, end: number][] };

/** A gate with its text once, since `parts` would repeat it. Call it after blanking, which moves the text. */
export function gateJson<One extends Gate>({ parts, ...gate }: One): GateJson<One> {
  const ranges: [number, number][] = [];
  let start = 0;
  for (const { text, exact } of parts) {
    if (exact) ranges.push([start, start + text.length]);
    start += text.length;
  }
  // A secret that spans two parts is blanked only in the whole. The ranges would be off, so nothing counts as Markdown.
  if (start !== gate.summary.length) return { ...gate, exactRanges: [[0, gate.summary.length]] };
  return { ...gate, exactRanges: ranges.length > 0 ? ranges : undefined };
}

/** A run as HTTP and `--json` give it. */
export function runJson<Run extends { gates: Gate[] }>(
  run: Run,
): Omit<Run, "gates"> & { gates: GateJson<Run["gates"][number]>[] } {
  return { ...run, gates: run.gates.map((gate: Run["gates"][number]) => gateJson(gate)) };
}

/** A refusal may name the gates that it is about. */
export const refusalJson = (refusal: { gates?: Gate[] }): object => ({
  ...refusal,
  gates: refusal.gates?.map(gateJson),
});
