import { afterAll, expect, test } from "vitest";
import { appOn, COMMIT, DIFF, edit, GATE, leftIn, makeRepository } from "../code/repository.js";
import { startPostgres } from "../support/postgres.js";

const server = await startPostgres();
afterAll(() => server.stop());

test("a change is revised, approved and pushed from its checkout, which then goes", async () => {
  const repository = await makeRepository(undefined, { remote: true });
  const options = { settings: { remote: "origin" }, config: { database: await server.create() } };
  const { run, decide, home } = await appOn(repository, [edit("echo more >> notes"), DIFF, GATE, COMMIT], options);
  const revised = await decide(await run(), "revise", "Once more");
  expect(await decide(revised, "approve")).toMatchObject({ status: "done" });
  expect(await repository.remote.git("show", "cuegate/w-0001:notes")).toBe("more\nmore");
  await expect.poll(() => leftIn(home)).toEqual([]);
});
