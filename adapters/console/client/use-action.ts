import { useState } from "preact/hooks";
import { type Problem, problemOf } from "./api.js";
import { announce } from "./live.js";

export interface Action {
  isBusy: boolean;
  /** Why the last try failed. */
  problem?: Problem;
  perform(work: () => Promise<unknown>): Promise<void>;
}

/** Something that a button asks of the server. Whatever comes of it, the page then reads how things stand. */
export function useAction(): Action {
  const [state, setState] = useState<Omit<Action, "perform">>({ isBusy: false });
  async function perform(work: () => Promise<unknown>): Promise<void> {
    if (state.isBusy) return;
    setState({ isBusy: true });
    try {
      await work();
      setState({ isBusy: false });
    } catch (error) {
      setState({ isBusy: false, problem: problemOf(error) });
    }
    announce();
  }
  return { ...state, perform };
}
