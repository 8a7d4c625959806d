import { afterAll } from "vitest";
import { renameContract } from "../store/rename-contract.js";
import { startPostgres } from "../support/postgres.js";

const server = await startPostgres();
afterAll(() => server.stop());

renameContract(async () => ({ database: await server.create() }));
