import type { Snapshot } from "../core/state.js";
import type { Gate } from "../core/wait.js";
import { bindAnswers } from "../definition/answers.js";
import type { InputProblem } from "../definition/inputs.js";
import type { Field, JsonObject } from "../definition/plan.js";
import { asText } from "../definition/render.js";
import { contentHash } from "../system/content-hash.js";
import { readTime } from "../system/read-time.js";
import type { DecideCommand, Refusal } from "./command.js";
import { refuse } from "./refusal.js";
import { bindStart } from "./start-inputs.js";
import type { Blob } from "./store-port.js";

export interface AnswerValues {
  values?: JsonObject;
  files: Snapshot[];
  blobs: Blob[];
}

interface BoundFiles {
  /** By field. */
  paths: Record<string, string>;
  bytes: Map<string, Uint8Array>;
  problems: InputProblem[];
}

/** Checks what a person filled in against an ask's fields, or against what a gate lets them edit. */
export function readAnswerValues(gate: Gate, command: DecideCommand): AnswerValues | Refusal {
  const { choice, values: given = {} } = command;
  const about = { run: gate.run, gates: [gate] };
  if (choice !== "answer" && choice !== "edit" && Object.keys(given).length === 0) return { files: [], blobs: [] };
  const fields = choice === "answer" ? gate.asks : fieldsToEdit(gate);
  if (!fields || choice === "revise" || choice === "reject")
    return refuse("choice-not-offered", whatItOffers(gate), about);
  const uploads = bindFiles(fields, command, gate.token);
  const { values, problems } = bindAnswers(fields, { ...given, ...uploads.paths });
  const all = [
    ...uploads.problems,
    ...unreadableTimes(fields, values),
    ...problems.filter(({ input }) => !uploads.problems.some((one) => one.input === input)),
  ];
  if (all.length > 0) {
    const message = `"${gate.title}" is still open: ${all.map((one) => one.message).join("; ")}.`;
    return refuse("bad-answer", message, { ...about, problems: all });
  }
  const kept = [...uploads.bytes].map(([name, bytes]) => ({ name, bytes, hash: contentHash(bytes) }));
  return {
    values,
    files: kept.map(({ name, hash, bytes }) => ({ name, hash, size: bytes.length })),
    blobs: kept.map(({ hash, bytes }) => ({ run: gate.run, hash, bytes })),
  };
}

export function unreadableTimes(fields: Field[], values: JsonObject): InputProblem[] {
  return fields.flatMap(({ name, isTime }): InputProblem[] => {
    const reading =
      isTime && values[name] !== undefined ? readTime(asText(values[name]), Date.now(), "UTC") : undefined;
    return reading && "problem" in reading ? [{ input: name, problem: "invalid", message: reading.problem }] : [];
  });
}

/** What is not given stays as it is, so an edit has no use for defaults. */
export const fieldsToEdit = ({ editable }: Gate): Field[] | undefined =>
  editable?.map((field) => ({ ...field, default: undefined }));

export function whatItOffers({ title, allow, asks, editable }: Gate): string {
  if (asks) return `"${title}" is a question, and needs an answer: ${asks.map(({ name }) => name).join(", ")}.`;
  return `"${title}" offers only ${[...allow, ...(editable ? ["edit"] : [])].join(" and ")}.`;
}

/** As a start's `file` inputs are, but in a folder of their own, where they replace no earlier upload. */
function bindFiles(fields: Field[], { values = {}, attachments, cwd }: DecideCommand, token: string): BoundFiles {
  const declared = fields
    .filter(({ type }) => type === "file")
    .map(({ name }) => ({ name, type: "file", required: false }) as const);
  const inputs = Object.fromEntries(declared.map(({ name }) => [name, values[name]]));
  const bound = bindStart(declared, { inputs, attachments, cwd, trusted: cwd !== undefined });
  const moved = (path: string): string =>
    path.replace(/^uploads\//, `uploads/answer-${token.replace(/\W/g, "").slice(0, 6)}/`);
  const named = Object.entries(bound.inputs).map(([name, path]) => [name, String(path)] as const);
  const unused = [...bound.attachments.keys()].filter((path) => !named.some(([, used]) => used === path));
  const extra = unused.map(
    (path) =>
      ({
        input: path,
        problem: "undeclared",
        message: `it asks for no file such as ${path.slice("uploads/".length)}`,
      }) as const,
  );
  return {
    paths: Object.fromEntries(named.map(([name, path]) => [name, moved(path)])),
    bytes: new Map([...bound.attachments].map(([path, bytes]) => [moved(path), bytes])),
    problems: [...bound.problems, ...extra],
  };
}
