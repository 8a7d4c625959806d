/** An error answer of the Bot API. One that the bot `deserved` breaks a rule that it could have known. */
export class Refusal extends Error {
  status: number;
  deserved: boolean;
  parameters?: object;

  constructor(status: number, description: string, options: { deserved?: boolean; parameters?: object } = {}) {
    super(description);
    this.status = status;
    this.deserved = options.deserved ?? false;
    this.parameters = options.parameters;
  }
}

export function demand(condition: unknown, description: string): asserts condition {
  if (!condition) throw new Refusal(400, `Bad Request: ${description}`, { deserved: true });
}
