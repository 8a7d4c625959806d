import { packageVersion } from "../../src/system/package-root.js";

/** How Cuegate introduces itself over ACP and MCP. */
export const IDENTITY = { name: "cuegate", version: packageVersion };
