import manifest from "../../package.json" with { type: "json" };

/** How Cuegate introduces itself over ACP and MCP. */
export const IDENTITY = { name: "cuegate", version: manifest.version };
