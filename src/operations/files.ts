import type { Snapshot } from "../core/state.js";
import { fileWithoutSecrets, isTextFile } from "../system/redact.js";
import { authorize } from "./authorize.js";
import type { Backend } from "./backend.js";
import type { Identity } from "./caller.js";

export type StoredFile = { bytes: Uint8Array; isText: boolean } | { withheld: string };

/** A file that is kept with a run. Blanking a secret would corrupt one that is not text, so that is withheld whole. */
export async function readFile(
  backend: Backend,
  who: Identity,
  run: string,
  hash: string,
): Promise<StoredFile | undefined> {
  const bytes = (await authorize(backend, who, "see", { run })) ? undefined : await backend.store.blob(run, hash);
  if (!bytes) return undefined;
  const blanked = fileWithoutSecrets(bytes, backend.config().secrets);
  if (blanked) return { bytes: blanked, isText: isTextFile(blanked) };
  return { withheld: "it holds a secret, which cannot be blanked in a file that is not text" };
}

/** A stored file as text, or a line about it when it is not text. */
export function textOf(file: StoredFile | undefined, { size }: Snapshot): string {
  return file && "bytes" in file && file.isText ? new TextDecoder().decode(file.bytes) : `(${size} bytes, not text)`;
}
