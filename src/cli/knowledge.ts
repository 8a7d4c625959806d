import { EXIT, type Flags, indent, inert, paint, print, printJson, remark } from "./output.js";
import type { CliServices } from "./with-services.js";

export async function searchKnowledge(
  { operator: { knowledge } }: CliServices,
  words: string[],
  flags: Flags & { collection?: string; limit: number },
): Promise<number> {
  const restate = flags.json ? undefined : (await import("../chat/markdown/without-markup.js")).withoutMarkup;
  const hits = await knowledge.search(words.join(" "), { collection: flags.collection, limit: flags.limit, restate });
  if (flags.json) {
    printJson(hits);
  } else if (hits.length > 0) {
    const entries = hits.map(
      ({ title, collection, kind, snippet }) =>
        `${paint("bold", inert(title))}  ${paint("dim", inert(`${kind} in ${collection}`))}\n${indent(inert(snippet))}`,
    );
    print(entries.join("\n\n"));
  } else {
    const names = (await knowledge.collections()).map(({ name }) => name);
    remark(
      inert(
        names.length > 0
          ? `Nothing found. The collections are: ${names.join(", ")}`
          : "Nothing has been filed in a collection yet.",
      ),
    );
  }
  return EXIT.done;
}
