import type { Api } from "grammy";
import { loadedCopy } from "../../src/system/loaded-copy.js";

type Grammy = typeof import("grammy");

/** The copy of grammY that made this client. */
export function grammyOf(api: Api): { exports: Grammy; version: string } | undefined {
  return loadedCopy<Grammy>(["grammy", "out", "mod.js"], (grammy) => api instanceof grammy.Api);
}

/**
 * A client and the class of its files, from one copy of grammY: a client takes another copy's file for JSON. The copy
 * in a bundled host cannot be reached, so there ours uploads, with the host's token and settings.
 */
export async function uploaderFor(api: Api): Promise<{ api: Api; InputFile: Grammy["InputFile"] }> {
  const { Api, InputFile } = grammyOf(api)?.exports ?? (await import("grammy"));
  return { api: api instanceof Api ? api : new Api((api as Api).token, (api as Api).options), InputFile };
}
