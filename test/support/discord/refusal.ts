/** An error answer of Discord's API. One that the bot `deserved` breaks a rule that it could have known. */
export class Refusal extends Error {
  status: number;
  code: number;
  deserved: boolean;
  headers: Record<string, string>;

  constructor(status: number, code: number, message: string, { deserved = false, headers = {} } = {}) {
    super(message);
    this.status = status;
    this.code = code;
    this.deserved = deserved;
    this.headers = headers;
  }
}

export function demand(condition: unknown, problem: string): asserts condition {
  if (!condition) throw new Refusal(400, 50035, `Invalid Form Body: ${problem}`, { deserved: true });
}

export function demandText(text: unknown, name: string, most: number, least = 1): void {
  const isValid = typeof text === "string" && text.isWellFormed() && text.length >= least && text.length <= most;
  demand(isValid, `${name} must be ${least} to ${most} characters`);
}

export function demandDistinct(values: unknown[], name: string): void {
  demand(new Set(values).size === values.length, `${name} must differ`);
}
