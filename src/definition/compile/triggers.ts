import { nextSlot } from "../../system/cron-slots.js";
import { messageOf } from "../../system/log.js";
import { isTimeZone } from "../../system/time-zone.js";
import { readConditions } from "../conditions.js";
import { refuseMisspeltVariable } from "../document/misspelt-variable.js";
import type { Place } from "../document/place.js";
import { readFields } from "../document/read.js";
import { checkEventName } from "../events.js";
import type { Input, TriggerRule } from "../plan.js";
import { readArguments, triggerTemplate } from "../references.js";
import { triggerSchemas } from "../schema.js";
import { nearest } from "../suggest.js";
import { checkPassedInputs } from "./inputs.js";

const KINDS = ["cron", "message", "event", "webhook"] as const;

export function readTriggers(list: Place, workflow: { name: string; inputs: Input[] }): TriggerRule[] {
  return list.items().flatMap((place) => {
    const kinds = KINDS.filter((kind) => place.get(kind).exists);
    const [kind] = kinds;
    if (!kind || kinds.length > 1) {
      const near = kind
        ? undefined
        : place
            .entries()
            .map(({ name }) => nearest(name, KINDS))
            .find(Boolean);
      const hint = kind
        ? "start each trigger with a - of its own"
        : near === "webhook" || !near
          ? 'for example: cron: "0 9 * * mon", or webhook: { secret: "$' + '{NAME}" }'
          : `did you mean "${near}"?`;
      place.error(`a trigger has one of ${KINDS.join(", ")}`, hint);
      return [];
    }
    const inputs = readArguments(place.get("inputs"), triggerTemplate);
    checkPassedInputs(place.get("inputs"), inputs, workflow);
    return readRule(place, kind, { inputs, when: readConditions(place.get("when")) });
  });
}

function readRule(place: Place, kind: TriggerRule["kind"], common: Pick<TriggerRule, "inputs" | "when">): TriggerRule {
  switch (kind) {
    case "cron": {
      const { cron, timezone, missed = "run" } = readFields(place, triggerSchemas.cron);
      if (timezone && !isTimeZone(timezone))
        place.get("timezone").error(`"${timezone}" is not a time zone`, "use a name such as Asia/Taipei or UTC");
      return { ...common, kind, cron: cron ? readCron(place.get("cron")) : "", timezone, missed };
    }
    case "message":
      return {
        ...common,
        kind,
        keywords: (readFields(place, triggerSchemas.message).message ?? []).map((word) => word.trim()),
      };
    case "event": {
      const { event = "", reply = false } = readFields(place, triggerSchemas.event);
      checkEventName(place.get("event"));
      return { ...common, kind, event, reply };
    }
    case "webhook":
      refuseMisspeltVariable(place.get("webhook", "secret"));
      return { ...common, kind, secret: readFields(place, triggerSchemas.webhook).webhook?.secret ?? "" };
  }
}

function readCron(place: Place): string {
  const line = (place.text ?? "").trim().replace(/\s+/g, " ");
  const hint = 'write minute, hour, day, month and weekday, as in "0 9 * * mon"';
  try {
    if (nextSlot(line, "UTC", Date.now()) === undefined) place.error("this cron line never fires", hint);
  } catch (error) {
    place.error(
      `this is not a cron line: ${messageOf(error)}`,
      /(^| )\d+\//.test(line) ? "a step needs a range, as in 5-59/15" : hint,
    );
  }
  const [day, , weekday] = line.split(" ").slice(-3);
  if (/^\d/.test(day ?? "") && /^\w/.test(weekday ?? "")) {
    place.warn(
      "this fires only when the day and the weekday both match, unlike crontab",
      "for either of them, write two triggers",
    );
  }
  return line;
}
