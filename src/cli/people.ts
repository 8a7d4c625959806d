import type { Person } from "../operations/people.js";
import { EXIT, type Flags, inert, print, printJson, remark, reportRefusal } from "./output.js";
import { table } from "./table.js";
import type { CliServices } from "./with-services.js";

export async function listPeople({ operator }: CliServices, flags: Flags): Promise<number> {
  const people = await operator.admin.people();
  const row = ({ id, name = "", isAdmin, grantedBy }: Person): string[] => [
    id,
    name,
    isAdmin ? "admin" : "allowed",
    grantedBy.join(", "),
  ];
  if (flags.json) printJson(people);
  else if (people.length > 0) print(table(["PERSON", "NAME", "IS", "THROUGH"], people.map(row)));
  else remark("Nobody may use the bot in chat yet. `cuegate start` prints a code that makes the first admin.");
  return EXIT.done;
}

/** The config is the operator's own file, so what it grants is pointed at, and never edited. */
export async function removePerson({ operator }: CliServices, id: string, flags: Flags): Promise<number> {
  const wasPaired = await operator.admin.unpair(id);
  const people = await operator.admin.people();
  const grantedBy = people.find((person) => person.id === id)?.grantedBy ?? [];
  const remaining = grantedBy.map((by) => (by === "host" ? "the host's own settings" : `"${by}" in cuegate.yaml`));
  const advice =
    remaining.length > 0 ? ` They have access through ${remaining.join(" and ")}: take them out there.` : "";
  if (!wasPaired) {
    const message = `${id} has not paired.${advice || " To see everyone's id: cuegate people"}`;
    return reportRefusal({ refused: "not-allowed", message }, flags);
  }
  if (flags.json) printJson({ id, grantedBy });
  remark(inert(`The pairing of ${id} is withdrawn.${advice}`));
  if (!people.some(({ isAdmin }) => isAdmin))
    remark("There is no admin now. `cuegate start` prints a new pairing code.");
  return EXIT.done;
}
