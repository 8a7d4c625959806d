/** A failure that another attempt cannot mend, such as a wrong key, so that the step's `retries` are not spent on it. */
export class FinalFault extends Error {}

export const BUDGET_USED_UP =
  "the run's budget was used up before the agent finished. Raise `budget`, or resume the run.";
