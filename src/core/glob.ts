import type { Template } from "../definition/plan.js";
import { asText, type Lookup } from "../definition/render.js";

/** A value inside a glob matches only itself. A reference standing alone is the whole glob, wildcards and all. */
export function renderGlob(template: Template, lookup: Lookup): string {
  return template
    .map((part) => {
      if (typeof part === "string") return part;
      const text = asText(lookup(part));
      return template.length === 1 ? text : text.replace(/[\\*?[\]{}()!+@|]/g, "\\$&");
    })
    .join("");
}
