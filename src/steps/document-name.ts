import type { Run } from "../core/state.js";
import type { DocumentName } from "../knowledge/knowledge-port.js";

/** What a run's file is called in a collection. Anyone can send a `scan.pdf`, so an upload is told apart by its content. */
export function documentName({ attachments }: Run, path: string): DocumentName {
  return { path, origin: attachments.find(({ name }) => name === path)?.hash };
}
