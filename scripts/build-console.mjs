// Bundles the web console into OUTDIR/console. The editor becomes a chunk of its own, fetched when it opens.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const client = fileURLToPath(new URL("../adapters/console/client", import.meta.url));

export async function buildConsole(outdir) {
  const folder = join(outdir, "console");
  const { metafile } = await build({
    absWorkingDir: client,
    entryPoints: ["main.tsx", "styles/index.css", "icon.svg"],
    outdir: folder,
    entryNames: "[name]-[hash]",
    chunkNames: "[name]-[hash]",
    loader: { ".svg": "copy" },
    bundle: true,
    splitting: true,
    minify: true,
    format: "esm",
    charset: "utf8",
    target: ["chrome123", "firefox126", "safari17.5"],
    metafile: true,
    logLevel: "warning",
  });
  let page = readFileSync(join(client, "index.html"), "utf8");
  for (const [output, { entryPoint, inputs }] of Object.entries(metafile.outputs)) {
    page = page.replace(`"./${entryPoint ?? Object.keys(inputs)[0]}"`, `"/assets/${basename(output)}"`);
  }
  writeFileSync(join(folder, "index.html"), page);
  writeFileSync(join(folder, "licenses.txt"), licensesOf(Object.keys(metafile.inputs)));
}

/** The bundled packages are not installed with ours, so their notices have to travel with the bundle. */
function licensesOf(inputs) {
  const packages = new Set(inputs.flatMap((input) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(input) ?? []));
  const notices = [...packages].sort().map((path) => {
    const file = readdirSync(join(client, path)).find((name) => /^licen[cs]e/i.test(name));
    return `== ${path.split("node_modules/").at(-1)}\n\n${readFileSync(join(client, path, file), "utf8")}`;
  });
  return notices.join("\n");
}
