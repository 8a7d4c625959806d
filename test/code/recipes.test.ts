import { createHmac } from "node:crypto";
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { serve } from "../capabilities/server.js";
import { openServer } from "../http/server.js";
import { startModel, toolCall } from "../support/model.js";
import { playRoles } from "./code-change.js";
import { makeRepository } from "./repository.js";

const SECRET = "a-webhook-secret";
const TOKEN = "a-github-token-123";
const recipes = [...readFileSync("docs/code.md", "utf8").matchAll(/```yaml workflow\n(name: (\S+)[\s\S]*?)```/g)];

/** The manual's recipes as they are written, but with GitHub on loopback. */
async function openRecipes(answer) {
  const [repository, github] = [await makeRepository(undefined, { remote: true }), await serve(answer)];
  const model = await startModel(playRoles((path, content) => toolCall("write_file", { path, content })));
  const files = recipes.map(([, text, name]) => [
    `workflows/${name}.yaml`,
    text.replace("https://api.github.com", github.url),
  ]);
  const config = {
    agents: { default: model.agent },
    repos: { app: { path: repository.folder, base: "main", remote: "origin" } },
    webhooks: { ci: { secret: SECRET } },
  };
  const env = { ".env": `GITHUB_TOKEN=${TOKEN}\nGITHUB_WEBHOOK_SECRET=${SECRET}\n` };
  const { app, post, reach } = await openServer({ ...env, ...Object.fromEntries(files) }, { config });
  return {
    app,
    repository,
    model,
    reach,
    calls: () => github.requests.map(({ method, url, body }) => [`${method} ${url}`, body && JSON.parse(body)]),
    async approve(run) {
      await app.engine.send({
        type: "decide",
        gate: { run },
        choice: "approve",
        by: { id: "operator", operator: true },
      });
      return app.engine.follow(run);
    },
    call(name, payload) {
      const body = JSON.stringify(payload);
      const signature = `sha256=${createHmac("sha256", SECRET).update(body).digest("hex")}`;
      return post(`/hooks/${name}`, body, { authorization: undefined, "x-hub-signature-256": signature });
    },
  };
}

test("a change gets its pull request, waits for its own CI, and is merged after a second gate", async () => {
  const { app, repository, approve, call, calls } = await openRecipes(({ method }) =>
    JSON.stringify(method === "POST" ? { number: 7, html_url: "https://example.com/7" } : { message: "Merged" }),
  );
  const { id } = await app.run("ship", { task: "Add greet" });
  expect(await approve(id)).toMatchObject({ status: "waiting", gates: [] });
  const sha = await repository.remote.git("rev-parse", "cuegate/ship-0001");
  const finished = (head_sha, conclusion) => ({
    action: "completed",
    workflow_run: { name: "CI", head_sha, conclusion },
  });
  await call("ci", finished("0".repeat(40), "failure"));
  await call("ci", finished(sha, "success"));
  const summary = async () => (await app.engine.view(id)).gates[0]?.summary;
  await expect.poll(summary).toBe("CI ended in success: https://example.com/7");
  expect(calls()).toEqual([
    ["POST /repos/acme/app/pulls", { title: "Add greet", head: "cuegate/ship-0001", base: "main" }],
  ]);
  expect(await approve(id)).toMatchObject({ status: "done", result: "Merged" });
  expect(calls()[1]).toEqual(["PUT /repos/acme/app/pulls/7/merge", { sha, merge_method: "squash" }]);
});

test("a new pull request is reviewed, and the review is posted once it is approved", async () => {
  const { model, approve, call, calls, reach } = await openRecipes(({ headers }) =>
    headers.accept === "application/vnd.github.diff" ? "+a new line" : '{"html_url": "https://example.com/r"}',
  );
  expect((await call("review-pr", { action: "closed", pull_request: { number: 6 } })).status).toBe(200);
  const { id } = (await call("review-pr", { action: "opened", pull_request: { number: 7 } })).body;
  await reach(id, "waiting");
  expect(model.requests.some(({ prompt }) => prompt.includes("+a new line"))).toBe(true);
  expect(calls()).toEqual([["GET /repos/acme/app/pulls/7", ""]]);
  expect(await approve(id)).toMatchObject({ status: "done", result: "https://example.com/r" });
  expect(calls()[1]).toEqual(["POST /repos/acme/app/pulls/7/reviews", { event: "COMMENT", body: "Good." }]);
});
