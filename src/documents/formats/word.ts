import type { Output } from "../output.js";
import { type OfficePackage, targetsOf } from "./office-package.js";
import { paragraphListener } from "./paragraphs.js";
import { readLabels } from "./word-labels.js";

const SIDE_PARTS = {
  footnotes: "Footnotes",
  endnotes: "Endnotes",
  comments: "Comments",
  header: "Header",
  footer: "Footer",
};

/** The body with its tracked changes accepted, then what stands beside it. */
export async function readWordDocument(office: OfficePackage, main: string, output: Output): Promise<void> {
  const relations = await office.relationsOf(main);
  const labelOf = await readLabels(office, relations);
  await office.read(
    main,
    paragraphListener((line) => output.line(line), relations, labelOf),
  );
  for (const [type, title] of Object.entries(SIDE_PARTS)) {
    // Each section of a document may repeat the header.
    const lines = new Set<string>();
    for (const part of targetsOf(relations, type)) {
      await office.read(
        part,
        paragraphListener((line) => lines.add(line), await office.relationsOf(part)),
      );
    }
    if (lines.size > 0) output.section(title);
    for (const line of lines) output.line(line);
  }
}
