import { useEffect, useState } from "preact/hooks";
import { call, type Problem, problemOf, type Reply, withQuery } from "../api.js";
import { isConnectionLost } from "../live.js";

const TYPING_PAUSE_MS = 200;

type Answer = Reply<"checkSchema">;

/** The graph and the references are the last that loaded, so that they stay while a line is half typed. */
export interface Checked extends Partial<Answer> {
  /** The text that the diagnostics are of. */
  source?: string;
  /** Why it could not be checked. */
  problem?: Problem;
}

/** What is being edited. */
export interface Target {
  noun: "workflow" | "persona";
  replaces?: string;
  file?: string;
}

export const check = ({ noun, replaces, file }: Target, source: string): Promise<Answer> =>
  call("POST", withQuery(`/api/checks/${noun}s`, { file }), { source, replaces });

/** Has the server load the text after each pause in typing. */
export function useCheck(target: Target, source: string): Checked {
  const [checked, setChecked] = useState<Checked>({});
  useEffect(() => {
    let isCurrent = true;
    const timer = setTimeout(
      async () => {
        const answer = await check(target, source).catch((error) => ({ problem: problemOf(error) }));
        if (isCurrent) setChecked(({ graph, references }) => ({ graph, references, source, ...answer }));
      },
      checked.source === undefined ? 0 : TYPING_PAUSE_MS,
    );
    return () => {
      isCurrent = false;
      clearTimeout(timer);
    };
  }, [source, target.replaces, isConnectionLost.value]);
  return checked;
}
