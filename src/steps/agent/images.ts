import { basename, extname } from "node:path";

const TYPES = new Map([
  [".png", "image/png"],
  [".jpg", "image/jpeg"],
  [".jpeg", "image/jpeg"],
  [".gif", "image/gif"],
  [".webp", "image/webp"],
]);
/** The lowest limit among the providers, once the bytes are in base64. */
const MAX_IMAGE_BYTES = 3_750_000;

export function imageType(path: string): string | undefined {
  return TYPES.get(extname(path).toLowerCase());
}

/** A picture that cannot be sent is left out with a warning, as the task may not depend on it. */
export async function readImages(
  paths: string[],
  warn: (text: string) => void,
): Promise<{ data: string; mimeType: string }[]> {
  const images = [];
  for (const path of paths) {
    // Imported here, since every command loads this file and few need that module.
    const { readFile } = await import("node:fs/promises");
    const bytes = await readFile(path).catch(() => undefined);
    const mimeType = imageType(path);
    if (bytes && mimeType && bytes.length <= MAX_IMAGE_BYTES) images.push({ data: bytes.toString("base64"), mimeType });
    else
      warn(
        `The picture ${basename(path)} was not shown to the agent: it is ${bytes ? "over 3.75 MB" : "no longer there"}.`,
      );
  }
  return images;
}
