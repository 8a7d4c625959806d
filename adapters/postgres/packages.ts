import { SetupError } from "../../src/config/home.js";
import { npmCommand } from "../../src/system/package-root.js";

/** The two packages are optional, so that nobody on SQLite installs or loads them. */
export async function optional<Module>(loading: Promise<Module>): Promise<Module> {
  try {
    return await loading;
  } catch (error) {
    if (!(error instanceof Error && "code" in error && String(error.code).endsWith("MODULE_NOT_FOUND"))) throw error;
    throw new SetupError(`PostgreSQL needs two more packages. Run ${npmCommand("install pg@8 graphile-worker@0.17")}.`);
  }
}
