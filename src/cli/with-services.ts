import { type OpenServices, openServices, type Tuning } from "../app/open-services.js";
import { askPermission, isInteractive } from "./ask.js";
import { readableLog } from "./logs.js";

/** Opens the home for a short command, and closes it afterwards. */
export async function withServices(
  act: (services: OpenServices) => Promise<number>,
  tuning: Tuning = {},
): Promise<number> {
  const services = await openServices({
    log: readableLog(),
    askOperator: isInteractive() ? askPermission : undefined,
    ...tuning,
  });
  try {
    return await act(services);
  } finally {
    await services.close();
  }
}
