import * as z from "zod/mini";
import { confirmation, timeText } from "../chat/schedules/describe.js";
import { scheduleWords } from "../chat/schedules/words.js";
import type { JsonObject } from "../definition/plan.js";
import { RefusedError } from "../operations/refused-error.js";
import { type ScheduleView, zoneOf } from "../operations/schedules.js";
import { readTiming } from "../system/read-timing.js";
import { optionalText, withDefault } from "../tools/arguments.js";
import { withInputs } from "../tools/run-tools.js";
import { defineTool, type Tool, ToolError } from "../tools/tool.js";
import { checkText } from "./run-tools.js";
import type { ActingTurn } from "./turn.js";

const TOLD = "The person has been told its next times, so do not repeat them.";

export const scheduleTool = (turn: ActingTurn): Tool =>
  defineTool({
    name: "cuegate_schedule",
    title: "Schedule a workflow or a reminder",
    description:
      "Has a workflow run later or again and again, or sets a reminder, for the person. They may be asked to confirm it. With no arguments it lists their schedules.",
    isReadOnly: false,
    input: {
      when: optionalText(
        'In English or Chinese, such as "weekdays 8:00", "tomorrow 15:00", "in 20 minutes", "every 2h" or "monthly on the 15th 9:00". Never make up a time that the person did not give',
      ),
      workflow: optionalText("The workflow to run. Leave it out for a reminder"),
      inputs: withDefault(z.looseObject({}), {}, "The workflow's inputs, by name"),
      text: optionalText("A reminder's words, or the message for a workflow that takes text"),
      remove: optionalText("The id of a schedule to remove, in place of all else"),
    },
    async act(caller, { when, workflow: name, inputs, text, remove }) {
      const { services, operations } = turn;
      if (remove) return proposeRemoval(turn, remove);
      if (!when && !name && !text) return { schedules: (await operations.schedules()).map((one) => lineOf(turn, one)) };
      if (!name && !text?.trim()) throw new ToolError('Give "workflow", or "text" for a reminder.');
      const said = (when ?? "").replace(/\s+/g, " ").trim();
      const reading = readTiming(said, Date.now(), zoneOf(services.config));
      if ("unclear" in reading) {
        const question = scheduleWords(services.config).unclear[reading.unclear];
        throw new ToolError(`"when" is not clear. Unless the person has said so, do not guess, but ask: ${question}`);
      }
      const workflow = name ? (services.catalog.find(name)?.name ?? name) : undefined;
      const request = { ...reading, said, workflow, inputs: (workflow ? inputs : {}) as JsonObject, text };
      const refusal = await operations.checkSchedule(request);
      if (refusal) throw new RefusedError(withInputs(caller, workflow ?? "", refusal));
      if (workflow) checkText(services.catalog.find(workflow)?.plan, text);
      const key = turn.keyFor("schedule", said, workflow, inputs, text);
      if (workflow === undefined || !turn.startsAtOnce(workflow))
        return turn.propose({ kind: "schedule", request }, key);
      const made = await operations.schedule(request, (one) => ({ key, outbox: [confirmation(services, one)] }));
      if (!("refused" in made)) return { status: "scheduled", ...lineOf(turn, made), note: TOLD };
      if (made.refused === "duplicate") return { status: "scheduled already", note: TOLD };
      throw new RefusedError(made);
    },
  });

async function proposeRemoval(turn: ActingTurn, id: string): Promise<Record<string, unknown>> {
  const schedule = (await turn.operations.schedules()).find((one) => one.id === id);
  if (!schedule) throw new ToolError(`No schedule has the id "${id}". Call this tool with no arguments to list them.`);
  return turn.propose({ kind: "unschedule", schedule }, turn.keyFor("unschedule", id));
}

function lineOf({ services }: ActingTurn, schedule: ScheduleView): object {
  const { id, workflow, inputs, text, said, zone, next, owner } = schedule;
  const times = next.map((time) => timeText(time, zone, services.config));
  return { id, workflow, inputs, text, when: said, zone, next: times, of: owner.name ?? owner.id };
}
