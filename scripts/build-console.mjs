// Bundles the web console into OUTDIR/console. The editor becomes a chunk of its own, fetched when it opens.
import { readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { licencesOf } from "./licences.mjs";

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
  writeFileSync(join(folder, "licenses.txt"), licencesOf([{ metafile }], client));
}
