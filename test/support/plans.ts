/** Builders for compiled plans, so that the scheduler and the engine are tested without any file format. */

export function ref(text) {
  const [root, ...path] = text.split(".");
  return { root, path };
}

export const work = (id, more = {}) => ({
  id,
  kind: "capability",
  call: id,
  with: {},
  needs: [],
  timeoutMs: 600_000,
  retries: 0,
  idempotent: false,
  ...more,
});

export const agent = (id, more = {}) => work(id, { kind: "agent", prompt: [id], ...more });

export const gate = (id, more = {}) => ({
  id,
  kind: "gate",
  needs: [],
  title: [id],
  timeoutMs: 60_000,
  allow: more.reviseTo ? ["approve", "revise", "reject"] : ["approve", "reject"],
  maxRevisions: 10,
  notInitiator: false,
  ...more,
});

export const ask = (id, more = {}) =>
  gate(id, { kind: "ask", allow: undefined, fields: [{ name: "note", type: "str", required: false }], ...more });

export const wait = (id, on, more = {}) => ({ id, kind: "wait", needs: [], on, ...more });

export const map = (id, items, body, more = {}) => ({
  id,
  kind: "map",
  needs: [],
  over: Array.isArray(items) ? { list: { literal: items } } : { range: { literal: items } },
  do: chain(...body),
  onError: "collect",
  ...more,
});

export const branch = (id, on, cases, more = {}) => ({
  id,
  kind: "switch",
  needs: [],
  on: [on],
  cases: Object.entries(cases).map(([value, steps]) => ({ value, steps: chain(...steps) })),
  ...more,
});

export const repeat = (id, from, until, more = {}) => ({
  id,
  kind: "repeat",
  needs: [],
  from,
  until: ref(until),
  equals: true,
  max: 3,
  ...more,
});

export const call = (id, name, more = {}) => ({ id, kind: "workflow", call: name, with: {}, needs: [], ...more });

/** Makes each step wait for the one before it. */
export const chain = (...steps) =>
  steps.map((step, index) => (index === 0 ? step : { ...step, needs: [...step.needs, steps[index - 1].id] }));

export const plan = (steps, more = {}) => ({
  name: "flow",
  enabled: true,
  mode: "steps",
  inputs: [],
  config: {},
  roles: {},
  skills: {},
  phases: [],
  concurrency: "reject",
  maxParallel: 5,
  triggers: [],
  notify: [],
  quiet: false,
  steps,
  onFailure: [],
  children: {},
  ...more,
});
