import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { gzip } from "node:zlib";
import type { MiddlewareHandler } from "hono";
import { getMimeType } from "hono/utils/mime";

/** The build puts each file's hash in its name, so these can be cached for good. */
const ASSET = /^\/assets\/([\w-]+\.(?:js|css|svg))$/;

const PAGE_POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  // The editor draws its error marks with data addresses.
  "img-src 'self' data:",
  "connect-src 'self'",
  "frame-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
].join("; ");

/** Serves the built console, which holds no data and so needs no token. */
export function serveConsole(folder: string): MiddlewareHandler {
  return async (context, next) => {
    const isPage = context.req.path === "/";
    const name = isPage ? "index.html" : ASSET.exec(context.req.path)?.[1];
    if (name === undefined || !existsSync(join(folder, name))) return next();
    const bytes = await readFile(join(folder, name));
    const isZipped = /\bgzip\b/.test(context.req.header("Accept-Encoding") ?? "");
    return context.body(isZipped ? await promisify(gzip)(bytes) : bytes, 200, {
      "Content-Type": getMimeType(name) ?? "",
      ...(isZipped && { "Content-Encoding": "gzip" }),
      Vary: "Accept-Encoding",
      ...(isPage
        ? { "Content-Security-Policy": PAGE_POLICY, "Cross-Origin-Opener-Policy": "same-origin" }
        : { "Cache-Control": "public, max-age=31536000, immutable" }),
    });
  };
}
