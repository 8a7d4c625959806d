import { type OpenServices, openServices } from "../open-services.js";
import { askPermission, isInteractive } from "./ask.js";
import { readableLog } from "./logs.js";

/** Opens the home for a short command, and closes it afterwards. */
export async function withServices(act: (services: OpenServices) => Promise<number>): Promise<number> {
  const services = await openServices({ log: readableLog(), askOperator: isInteractive() ? askPermission : undefined });
  try {
    return await act(services);
  } finally {
    await services.close();
  }
}
