import { BUILT_INS } from "../../src/capabilities/table.js";
import { createCatalog } from "../../src/definition/catalog.js";
import { formatDiagnostics } from "../../src/definition/diagnostics.js";
import { packageRoot } from "../../src/system/package-root.js";
import { makeHome } from "./home.js";

export function openCatalog(files = {}, folders = {}) {
  const home = makeHome(files);
  return Object.assign(
    createCatalog({
      home,
      shippedRoot: packageRoot,
      workflowDirs: [],
      personaDirs: [],
      capabilities: BUILT_INS,
      ...folders,
    }),
    { home },
  );
}

/** Loads one workflow, given as text or as data, beside any other files. */
export function entryOf(content, { file = "flow.yaml", ...files } = {}) {
  const catalog = openCatalog({ [`workflows/${file}`]: content, ...files });
  return catalog.list().find((entry) => entry.file.endsWith(`/workflows/${file}`) && !entry.shipped);
}

export function planOf(content, files) {
  const { plan, diagnostics } = entryOf(content, files);
  if (!plan) throw new Error(formatDiagnostics(diagnostics));
  return plan;
}

/** Each problem as `message (hint)`. */
export function problemsOf(content, files) {
  return entryOf(content, files).diagnostics.map(({ message, hint }) => (hint ? `${message} (${hint})` : message));
}
