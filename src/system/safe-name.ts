import { contentHash } from "./content-hash.js";

const MAX_NAME_LENGTH = 60;

/** A name that is safe as one part of a path. One that had to change gets a hash, so that two names never meet. */
export function safeName(name: string): string {
  const safe = [...name.replace(/^[.-]|[^\p{L}\p{M}\p{N}._-]|\.$/gu, "_")].slice(0, MAX_NAME_LENGTH).join("");
  return safe === name ? name : `${safe}-${contentHash(name).slice(0, 8)}`;
}

export function runId(workflow: string, number: number): string {
  return `${safeName(workflow)}-${String(number).padStart(4, "0")}`;
}
