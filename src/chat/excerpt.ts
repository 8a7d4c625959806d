import type { InterfaceServices } from "../operations/operations-port.js";
import { oneLine } from "./markdown/span.js";

/**
 * `oneLine` for text that has come through neither the operations nor `PublicData`: what was typed, a file's name, an
 * error. It is blanked first, as a piece of a secret would not be recognised later.
 */
export const excerptOf = ({ operations }: InterfaceServices, text: string, length: number): string =>
  oneLine(operations.withoutSecrets(text), length);
