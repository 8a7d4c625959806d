// The name comes from a table and the proxy is on loopback, so no other host can be reached.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { fetchTool } from "../../adapters/agents/model/fetch-tool.js";
import { httpProxy, serve } from "../network/proxy-server.js";

const PUBLIC = "93.184.216.34";

async function fetched(type, body) {
  const port = await serve((_request, response) => response.writeHead(200, { "content-type": type }).end(body));
  const env = { ALL_PROXY: (await httpProxy({ [PUBLIC]: port })).address };
  const resolve = async () => [{ address: PUBLIC, family: 4 }];
  return fetchTool(new AbortController().signal, { env, resolve }).run({ url: "http://a.test/" });
}

test("a page comes back as text with its links, in the charset that its server names", async () => {
  const html = '<style>p{}</style><p>Fish &amp; caf\xe9&hellip; <a href="/more">here</a></p><script>x()</script>';
  expect(await fetched("text/html; charset=latin1", Buffer.from(html, "latin1"))).toBe(
    "HTTP 200\n\nFish & café… here (/more)",
  );
});

test("a document comes back as its text", async () => {
  expect(await fetched("application/pdf", readFileSync("test/documents/fixtures/lease.pdf"))).toContain("Rent is due");
});

test("a long page is clipped, bytes are not shown, and an unknown charset is read as UTF-8", async () => {
  expect(await fetched("text/plain", "a".repeat(40_000))).toContain("[10000 more characters are not shown]");
  expect(await fetched("application/zip", "PK")).toContain("application/zip, not text");
  expect(await fetched("text/plain; charset=utf8mb4", "周")).toBe("HTTP 200\n\n周");
});

test("a server on this machine is refused", async () => {
  const port = await serve((_request, response) => response.end("private"));
  const tool = fetchTool(new AbortController().signal, { env: {} });
  await expect(tool.run({ url: `http://127.0.0.1:${port}/` })).rejects.toThrow("not a public address");
});

test("a page past the limit says that its end was not read", async () => {
  const page = `<p>Top</p><!--${"a".repeat(3_000_000)}--><p>End</p>`;
  expect(await fetched("text/html", page)).toMatch(/Top.*only the first 2 MiB/is);
});
