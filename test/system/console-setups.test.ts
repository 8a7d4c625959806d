import { once } from "node:events";
import { readFileSync } from "node:fs";
import { request } from "node:http";
import { createServer } from "node:https";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { gate, script } from "../http/server.js";
import { workflow } from "../support/app.js";
import { cuegate } from "../support/command.js";
import { makeHome } from "../support/home.js";
import { startPostgres } from "../support/postgres.js";
import { newPage, openConsole } from "./console-browser.js";

test("behind a TLS proxy a browser signs in, gets a secure cookie, follows a run and decides", async () => {
  const keys = makeHome();
  const openssl = execa({ cwd: keys });
  await openssl`openssl req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=bot.localhost`;
  const proxy = createServer({ key: readFileSync(join(keys, "key")), cert: readFileSync(join(keys, "cert")) });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void proxy.close().closeAllConnections());
  const host = `bot.localhost:${proxy.address().port}`;
  const config = { http: { port: 0, allowedHosts: [host] } };
  const { api, url, token } = await openConsole(workflow("gated", [gate()]), { config });
  // As nginx does by default, it names the server behind it as the host.
  proxy.on("request", (incoming, outgoing) => {
    const headers = { ...incoming.headers, host: new URL(url).host };
    const onward = request(url + incoming.url, { method: incoming.method, headers }, (reply) =>
      reply.pipe(outgoing.writeHead(reply.statusCode, reply.headers)),
    );
    incoming.pipe(onward.on("error", () => outgoing.destroy()));
  });

  const page = await newPage({ ignoreHTTPSErrors: true });
  await page.goto(`https://${host}/`);
  await page.getByLabel("Token").fill(token);
  await page.keyboard.press("Enter");
  await page.getByRole("button", { name: "Run gated" }).waitFor();
  expect(await page.context().cookies()).toMatchObject([{ secure: true, httpOnly: true, sameSite: "Strict" }]);
  const { id } = await api.run("gated", "waiting");
  await page.getByRole("button", { name: "Approve" }).click();
  await api.reach(id, "done");
});

test("on PostgreSQL a collection is browsed and searched by stems, a cut search says so, and runs are searched", async () => {
  const postgres = await startPostgres();
  onTestFinished(() => postgres.stop());
  const write = script("write", 'for n in $(seq 1 101); do echo "Deployment number $n" > "note-$n.md"; done');
  const file = {
    id: "file",
    kind: "capability",
    call: "ingest_to_collection",
    with: { collection: "ops", path: "*.md" },
  };
  const files = workflow("file", [write, file], { sequential: true, inputs: [{ name: "why" }] });
  const { page, api, home, context, button, sees } = await openConsole(files, {
    config: { database: await postgres.create() },
  });
  cuegate(home, ["worker"]);
  await api.run("file", "done", { inputs: { why: "季度 Review" } });
  await context("/knowledge");
  await page.getByRole("link", { name: /Documents: 101/ }).click();
  await button("Next").click();
  await sees("51–100 / 101");
  await page.locator(".hit a").first().click();
  await sees("Deployment number", page.locator(".prose"));
  await page.getByLabel("Search").fill("deploy");
  await sees("These are the best 100");

  await context(`/runs?query=${encodeURIComponent("review 季")}&from=2020-01-01`);
  await sees("file-0001");
  await page.getByLabel("To", { exact: true }).fill("2020-12-31");
  await sees("Nothing matches");
});
