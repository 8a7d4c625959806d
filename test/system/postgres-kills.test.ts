import { afterAll, test } from "vitest";
import { killAtRandom } from "../reliability/support/kill-harness.js";
import { postgresUnderTest } from "../reliability/support/stores-under-test.js";
import { startPostgres } from "../support/postgres.js";

const KILLS = 20;

const server = await startPostgres();
afterAll(() => server.stop());

test("SIGKILL of a bot and its worker at random moments loses and repeats nothing on PostgreSQL", async (context) =>
  killAtRandom(context, "telegram", postgresUnderTest(await server.create()), KILLS));
