/** The parts of a schema 1 plan that name a script's variables. */
interface Names {
  inputs?: { name: string }[];
  config?: object;
  steps: { id: string; schema?: unknown }[];
}

const before = (name: string): string => name.toUpperCase().replace(/[^A-Z0-9]/g, "_");
const after = (name: string): string =>
  before(
    name.normalize("NFC").replace(/\P{ASCII}/gu, (one) => `U${one.codePointAt(0)?.toString(16).padStart(4, "0")}`),
  );

/** Schema 1 spelt each character outside ASCII as `_`. Gives what rewrites a frozen script in today's spelling. */
export function respellVariables({ inputs = [], config = {}, steps }: Names): (code: string) => string {
  const stepFields = steps.flatMap(({ id, schema }) => {
    const declared = Object.keys((schema as { properties?: object } | undefined)?.properties ?? {});
    return ["result", ...declared].map((field) => `WF_STEP_${id}_${field}`);
  });
  const whole = [
    ...inputs.map(({ name }) => `WF_INPUT_${name}`),
    ...Object.keys(config).map((name) => `WF_CONFIG_${name}`),
    ...stepFields,
  ];
  // A gate's, a child's or a capability's fields are not in the plan, so those go by their step's id.
  const prefixes = steps.map(({ id }) => `WF_STEP_${id}_`).sort((a, b) => b.length - a.length);
  return (code) =>
    code.replace(/\bWF_\w+/g, (written) => {
      const name = whole.find((one) => before(one) === written);
      if (name !== undefined) return after(name);
      const prefix = prefixes.find((one) => written.startsWith(before(one)));
      return prefix === undefined ? written : after(prefix) + written.slice(before(prefix).length);
    });
}
