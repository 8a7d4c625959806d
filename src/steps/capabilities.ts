import { renderGlob } from "../core/glob.js";
import type { FileItem } from "../core/state.js";
import type { StepTask, Success } from "../core/task.js";
import type { BuiltInCapability } from "../definition/built-ins.js";
import { ADDRESS } from "../definition/built-ins.js";
import type { Argument, CapabilityStep, Json, JsonObject } from "../definition/plan.js";
import { asText, renderArgument, renderArguments } from "../definition/render.js";
import type { TaskContext } from "../engine/executor-port.js";
import type { Knowledge } from "../knowledge/knowledge-port.js";
import { redact, withoutSecrets } from "../system/redact.js";
import type { Capability } from "./capability-port.js";
import { listOf } from "./checks.js";
import { expandGlob, readText, type Source, snapshotFiles } from "./files.js";
import { unspill } from "./script/spill.js";
import { warningMessages } from "./warnings.js";

interface Call {
  args: JsonObject;
  task: StepTask<CapabilityStep>;
  context: TaskContext;
  source: Source;
  knowledge: Knowledge;
}

/** Documents are read and stored this many at a time, which bounds memory and lets other work in. */
const INGEST_BATCH = 100;
const CONDITION_TIMEOUT_MS = 1000;

const BUILT_INS: Record<BuiltInCapability, (call: Call) => Promise<Success>> = {
  async ingest_to_collection({ args, task, context, source, knowledge }) {
    const collection = required(args, "collection");
    const files = await filesOf(task.step.with.path, task);
    if (files.length === 0) throw new Error("there is no file to ingest: its path is empty");
    const ids: string[] = [];
    const notes: string[] = [];
    const reading = { signal: context.signal, warn: (text: string) => void notes.push(text) };
    for (let from = 0; from < files.length; from += INGEST_BATCH) {
      context.signal.throwIfAborted();
      const documents = [];
      for (const { path } of files.slice(from, from + INGEST_BATCH)) {
        documents.push({ path, text: await readText(source, path, reading) });
      }
      ids.push(...(await knowledge.ingest(collection, documents)));
    }
    const what = files.length === 1 ? files[0]?.path : `${files.length} documents`;
    const outputs = { doc_id: ids[0] ?? "", doc_ids: ids, count: ids.length };
    const result = `Filed ${what} in the collection "${collection}".`;
    return { ok: true, result, outputs, notes, messages: warningMessages(task.run, notes) };
  },

  async upsert_context_card({ args, knowledge }) {
    const collection = required(args, "collection");
    const keys = textsOf(args.keys);
    if (keys.length === 0) throw new Error('a card needs at least one key, and "keys" is empty');
    const title = asText(args.title) || String(keys[0]);
    const references = textsOf(args.reference_doc_ids);
    const id = await knowledge.upsertCard({ collection, keys, title, body: asText(args.body), references });
    return {
      ok: true,
      result: `Saved the card "${title}" in the collection "${collection}".`,
      outputs: { card_id: id },
    };
  },

  async search_collection({ args, knowledge }) {
    const options = { collection: asText(args.collection) || undefined, limit: Number(args.limit) || undefined };
    const hits = await knowledge.search(asText(args.query), options);
    const result = hits.map(({ title, snippet }) => `${title}: ${snippet}`).join("\n");
    return { ok: true, result, outputs: { hits: hits.map((hit) => ({ ...hit })), count: hits.length } };
  },

  async send_message({ args, task, context, source }) {
    const to = textsOf(args.to);
    const wrong = to.find((address) => !ADDRESS.test(address));
    if (wrong) throw new Error(`"${wrong}" is not a conversation, such as telegram:-100123 or discord:456`);
    const files = snapshotFiles(source, await filesOf(task.step.with.files, task), context.keep);
    const text = asText(args.text);
    if (!text.trim() && files.length === 0) return { ok: true };
    // A message meant for someone must not fall back on the run's own conversation.
    if (task.step.with.to && to.length === 0) throw new Error('"to" is empty, so there is nobody to send it to');
    const hasReader = to.length + task.run.audience.length + task.plan.notify.length > 0;
    // A run at the command line has no conversation, so its follower is shown the text.
    if (!hasReader) return { ok: true, result: text, observation: { label: "Message", as: "inline", text } };
    return { ok: true, messages: [{ text, files, to: to.length > 0 ? to : undefined }] };
  },

  async evaluate_condition({ args }) {
    const { default: jsonata } = await import("jsonata");
    const condition = jsonata(`$boolean((${asText(args.expression)}\n))`, {
      timeout: CONDITION_TIMEOUT_MS,
      stack: 500,
    });
    const holds = await condition.evaluate(args.data).catch(({ message }: Error) => {
      throw new Error(`the condition cannot be evaluated: ${message}`);
    });
    return { ok: true, result: asText(args.result ?? holds === true), outputs: { holds: holds === true } };
  },
};

export async function callCapability(call: Omit<Call, "args">, custom: Record<string, Capability>): Promise<Success> {
  const { task, context, source } = call;
  const { run, key, round, step } = task;
  const args = renderArguments(step.with, (reference) => {
    const value = task.lookup(reference);
    return reference.root === "steps" || reference.root === "item" ? unspill(source, value) : value;
  });
  const own = Object.hasOwn(custom, step.call) ? custom[step.call] : undefined;
  if (!own && !Object.hasOwn(BUILT_INS, step.call)) throw new Error(unregistered(step.call));
  if (!own) return BUILT_INS[step.call as BuiltInCapability]({ ...call, args });
  const returned = await own(args, {
    run,
    step: key,
    idempotencyKey: `${run.id}/${key}/${round}`,
    get signal() {
      return context.signal;
    },
  });
  if (returned === undefined || typeof returned === "string")
    return { ok: true, result: redact(returned ?? "", source.secrets) };
  // Through JSON, so that later steps see now what they would see after a restart.
  const value: Json = withoutSecrets(JSON.parse(JSON.stringify(returned)), source.secrets);
  return { ok: true, result: JSON.stringify(value), outputs: typeof value === "object" ? value : undefined };
}

export function unregistered(name: string): string {
  return `No capability called "${name}" is registered. A program that embeds Cuegate adds it with createCuegate({ capabilities: { ${name} } }).`;
}

function required(args: JsonObject, name: string): string {
  const text = asText(args[name]).trim();
  if (text === "") throw new Error(`"${name}" is empty`);
  return text;
}

function textsOf(value: Json | undefined): string[] {
  return listOf(value).flat().map(asText).filter(Boolean);
}

/** The files that a glob, or each of a list of globs, names. One that names none is an error. */
async function filesOf(argument: Argument | undefined, task: StepTask): Promise<FileItem[]> {
  const globsOf = (one: Argument): string[] => {
    if ("list" in one) return one.list.flatMap(globsOf);
    if ("template" in one && one.template.length > 1) return [renderGlob(one.template, task.lookup)];
    return textsOf(renderArgument(one, task.lookup));
  };
  const files = new Map<string, FileItem>();
  for (const glob of argument ? globsOf(argument) : []) {
    const found = await expandGlob(task.run, glob);
    if (found.length === 0) throw new Error(`no file matches ${glob}`);
    for (const file of found) files.set(file.path, file);
  }
  return [...files.values()];
}
