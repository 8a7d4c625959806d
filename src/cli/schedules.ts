import type { ScheduleView } from "../operations/schedules.js";
import { EXIT, type Flags, inert, moment, print, printJson, remark, reportRefusal } from "./output.js";
import { table } from "./table.js";
import type { CliServices } from "./with-services.js";

const SHOWN_LENGTH = 40;

export async function listSchedules({ operator }: CliServices, flags: Flags): Promise<number> {
  const schedules = await operator.schedules("all");
  const row = ({ id, workflow, text = "", said, next: [next], owner, conversation }: ScheduleView): string[] => [
    id,
    workflow ?? `reminder: ${[...text].slice(0, SHOWN_LENGTH).join("")}`,
    said,
    next === undefined ? "" : moment(next),
    owner.name ? `${owner.name} (${owner.id})` : owner.id,
    conversation,
  ];
  if (flags.json) printJson(schedules);
  else if (schedules.length > 0) print(table(["ID", "WHAT", "WHEN", "NEXT", "OF", "IN"], schedules.map(row)));
  else remark("Nobody has a schedule or a reminder. People make them in chat, with /wf schedule and /wf remind.");
  return EXIT.done;
}

export async function removeSchedule({ operator }: CliServices, id: string, flags: Flags): Promise<number> {
  const removed = await operator.unschedule(id);
  if ("refused" in removed) return reportRefusal(removed, flags);
  if (flags.json) printJson(removed);
  else remark(inert(`Removed ${removed.id}: ${removed.workflow ?? "a reminder"}, ${removed.said}`));
  return EXIT.done;
}
