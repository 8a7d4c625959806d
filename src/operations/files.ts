import type { Snapshot } from "../core/state.js";
import { fileWithoutSecrets, isTextFile } from "../system/redact.js";
import { authorize } from "./authorize.js";
import type { Backend } from "./backend.js";
import type { Identity } from "./caller.js";
import { readableGates } from "./find-gate.js";

export type StoredFile = { bytes: Uint8Array; isText: boolean } | { withheld: string };

/** A file that is kept with a run. Blanking a secret would corrupt one that is not text, so that is withheld whole. */
export async function readFile(
  backend: Backend,
  who: Identity,
  run: string,
  hash: string,
): Promise<StoredFile | undefined> {
  const bytes = (await mayOpen(backend, who, run, hash)) ? await backend.store.blob(run, hash) : undefined;
  if (!bytes) return undefined;
  const blanked = fileWithoutSecrets(bytes, backend.secrets());
  if (blanked) return { bytes: blanked, isText: isTextFile(blanked) };
  return { withheld: "it holds a secret, which cannot be blanked in a file that is not text" };
}

/** An approver reads what their gate shows, and no more of the run. */
async function mayOpen(backend: Backend, who: Identity, run: string, hash: string): Promise<boolean> {
  if (!(await authorize(backend, who, "read", { run }))) return true;
  const gates = await readableGates(backend, who, await backend.store.gates({ run }));
  return gates.some(({ files, diff }) =>
    [...files, diff?.patch, diff?.sinceLastRound].some((file) => file?.hash === hash),
  );
}

/** A stored file as text, or a line about it when it is not text. */
export function textOf(file: StoredFile | undefined, { size, withheld }: Snapshot): string {
  const reason = withheld ?? (file && "withheld" in file ? file.withheld : undefined);
  if (reason) return `(withheld: ${reason})`;
  return file && "bytes" in file && file.isText ? new TextDecoder().decode(file.bytes) : `(${size} bytes, not text)`;
}
