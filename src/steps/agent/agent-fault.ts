/** A failure that another attempt cannot mend, such as a wrong key, so that the step's `retries` are not spent on it. */
export class FinalFault extends Error {}

/** The turn's prompt does not fit in the model's context. The conversation is as it was before the turn. */
export class PromptTooLarge extends FinalFault {}

export const BUDGET_USED_UP =
  "the run's budget was used up before the agent finished. Raise `budget`, or resume the run.";

/** The agent's server stayed down, busy or out of credit, so its `fallback` may take the step. */
export class Outage extends Error {}
