import type { Output } from "../output.js";
import { type OfficePackage, prefixed, targetsOf } from "./office-package.js";
import { paragraphListener } from "./paragraphs.js";

/** Slides in the order in which they are shown, each with its diagrams and the speaker's notes. */
export async function readPresentation(office: OfficePackage, main: string, output: Output): Promise<void> {
  const relations = await office.relationsOf(main);
  const slides: string[] = [];
  await office.read(main, {
    open(tag, attributes) {
      const slide = tag === "sldId" && relations.get(prefixed(attributes, "id") ?? "");
      if (slide) slides.push(slide.target);
    },
  });
  for (const [index, slide] of slides.entries()) {
    const own = await office.relationsOf(slide);
    const linesOf = async (parts: string[]): Promise<string[]> => {
      const lines: string[] = [];
      const listener = paragraphListener((line) => lines.push(line), own);
      for (const part of parts) await office.read(part, listener);
      return lines;
    };
    const shown = await linesOf([slide, ...targetsOf(own, "diagramData")]);
    // A page of notes carries the slide's number.
    const notes = (await linesOf(targetsOf(own, "notesSlide"))).filter((line) => line !== String(index + 1));
    if (shown.length + notes.length === 0) continue;
    output.section(`Slide ${index + 1}`);
    for (const line of shown) output.line(line);
    if (notes.length > 0) output.line(`Notes: ${notes.join("\n")}`);
  }
}
