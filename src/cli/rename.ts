import { EXIT, type Flags, inert, printJson, remark, reportRefusal } from "./output.js";
import type { CliServices } from "./with-services.js";

export async function renameWorkflow(
  { operator, catalog }: CliServices,
  from: string,
  to: string,
  flags: Flags,
): Promise<number> {
  const renamed = await operator.admin.rename(from, to);
  if ("refused" in renamed) return reportRefusal(renamed, flags);
  const { name, file, mentionedIn } = renamed;
  const hasWebhook = catalog.find(name)?.plan?.triggers.some(({ kind }) => kind === "webhook");
  const lines = [
    `${from} is now ${name}, in ${file}.`,
    ...mentionedIn.map((other) => `${other} still says ${from}.`),
    hasWebhook && `Its webhook is now /hooks/${encodeURIComponent(name)}.`,
  ];
  if (flags.json) printJson(renamed);
  else remark(inert(lines.filter(Boolean).join("\n")));
  return EXIT.done;
}
