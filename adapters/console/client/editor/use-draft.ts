import { useEffect, useState } from "preact/hooks";
import { call, type Diagnostic, type Graph, problemOf, type Reply } from "../api.js";
import { isConnectionLost } from "../live.js";

const TYPING_PAUSE_MS = 200;

export interface Draft {
  text: string;
  /** The version on disk that the edit started from. A new file has none. */
  version?: string;
}

/** Unsaved text. It outlasts a reload, a visit to another page and a lapsed session, for as long as the tab lives. */
export function useDraft(name: string): [Draft | undefined, (draft: Draft | undefined) => void] {
  const key = `draft ${name}`;
  const [draft, setDraft] = useState<Draft | undefined>(
    () => JSON.parse(sessionStorage.getItem(key) ?? "null") ?? undefined,
  );
  const isUnsaved = draft !== undefined;
  useEffect(() => {
    if (!isUnsaved) return;
    const warn = (event: Event): void => event.preventDefault();
    addEventListener("beforeunload", warn);
    return () => removeEventListener("beforeunload", warn);
  }, [isUnsaved]);
  return [
    draft,
    (next) => {
      setDraft(next);
      if (next) sessionStorage.setItem(key, JSON.stringify(next));
      else sessionStorage.removeItem(key);
    },
  ];
}

export interface Checked {
  /** Absent until the first answer. */
  diagnostics?: Diagnostic[];
  /** The last one that loaded, so that the preview stays while a line is half typed. */
  graph?: Graph;
}

/** Has the server load the text after each pause in typing. */
export function useCheck(noun: string, source: string, replaces: string | undefined): Checked {
  const [checked, setChecked] = useState<Checked>({});
  useEffect(() => {
    let isCurrent = true;
    async function check(): Promise<Checked | undefined> {
      try {
        return await call<Reply<"checkSchema">>("POST", `/api/checks/${noun}s`, { source, replaces });
      } catch (error) {
        const { refused, message } = problemOf(error);
        if (refused === "unreachable") return undefined;
        return { diagnostics: [{ severity: "error", file: "", line: 1, column: 1, message }] };
      }
    }
    const timer = setTimeout(
      async () => {
        const answer = await check();
        if (answer && isCurrent) setChecked(({ graph }) => ({ graph, ...answer }));
      },
      checked.diagnostics ? TYPING_PAUSE_MS : 0,
    );
    return () => {
      isCurrent = false;
      clearTimeout(timer);
    };
  }, [source, replaces, isConnectionLost.value]);
  return checked;
}
