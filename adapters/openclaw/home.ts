import { join, resolve } from "node:path";
import type { PluginApi } from "./host-port.js";

export function homeOf({ pluginConfig }: PluginApi, stateDir: string): string {
  return resolve(pluginConfig?.home || process.env.CUEGATE_HOME || join(stateDir, "cuegate"));
}
