import * as z from "zod/mini";
import { Place, type Restated } from "../document/place.js";
import { read, reportType } from "../document/read.js";
import { Source } from "../document/source.js";
import type { NativeWorkflow } from "./native-workflow.js";

const triggerType = z.enum(["manual", "cron", "message", "webhook", "event"]);
/** Any other field is another program's bookkeeping. */
const KEPT = [
  "description",
  "prompt",
  "enabled",
  "notify",
  "agent",
  "persona",
  "allow",
  "quiet",
  "timeout",
  "workspace",
];

export function readSessionList(list: Place): NativeWorkflow[] {
  return list.items().map((item) => {
    // Each gets its own diagnostics, so that one bad entry does not stop the others.
    const entry = new Place(new Source(list.source.file, list.source.text), item.tree, "", item.start);
    if (!entry.isMap) reportType(entry, "object");
    const [name, id] = ["name", "id"].map((field) => entry.get(field).text?.trim() || undefined);
    if (entry.isMap && !name && !id) entry.error("this workflow has neither an id nor a name");
    const config = entry.get("config");
    const root = entry.restate({
      mode: "session",
      ...Object.fromEntries(KEPT.map((field) => [field, entry.get(field)])),
      model: config.get("model").text?.trim() ? config.get("model") : undefined,
      tools: config.get("tools").isList ? config.get("tools") : undefined,
      triggers: restateTrigger(entry.get("trigger"), config),
    });
    return { root, name: name ?? id, alias: id, notation: { text: ({ text }) => (text ? [text] : []) } };
  });
}

function restateTrigger(trigger: Place, config: Place): Restated {
  const written = trigger.isMap ? trigger.get("type") : trigger;
  const type = written.text === "" || !written.exists ? "manual" : read(written, triggerType);
  const find = (...names: string[]): Place | undefined =>
    [trigger, config]
      .flatMap((holder) => names.map((name) => holder.get(name)))
      .find(({ exists, text }) => exists && text !== "");
  const need = (name: string, found: Restated): Restated =>
    found ?? written.error(`a ${type} trigger needs "${name}"`, 'put it beside "type", or under "config"');
  const rule = (fields: Record<string, Restated>): Restated =>
    Object.values(fields)[0] === undefined ? undefined : [written.restate(fields)];
  if (type === "cron") {
    const [, hour, minute] = /^(\d\d?):(\d\d)$/.exec(find("time")?.text ?? "") ?? [];
    const daily = hour && `${Number(minute)} ${Number(hour)} * * *`;
    return rule({
      cron: need("cron", find("cron", "expression") ?? daily),
      timezone: find("timezone"),
      missed: find("missed"),
    });
  }
  if (type === "message") {
    const keywords = find("keywords");
    return rule({
      message: need("keywords", keywords?.text?.split(/[,，]/).filter((word) => word.trim()) ?? keywords),
    });
  }
  if (type === "event") return rule({ event: need("event", find("event", "event_type")), reply: find("reply") });
  const secret = type === "webhook" ? need("secret", find("secret")) : undefined;
  return rule({ webhook: secret && { secret } });
}
