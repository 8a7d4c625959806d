import { loadCrypto } from "./lazy-packages.js";

export function contentHash(content: string | Uint8Array): string {
  return loadCrypto().createHash("sha256").update(content).digest("hex");
}
