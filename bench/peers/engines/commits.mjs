import { join } from "node:path";
import Database from "better-sqlite3-napi";

/** No engine: only the synced commits that one needs, each of a single short row. A script is one call of execa. */
export async function open(folder) {
  const database = new Database(join(folder, "store.db"));
  database.exec(`PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA wal_autocheckpoint = 50;
    CREATE TABLE position (step INTEGER); INSERT INTO position VALUES (0)`);
  const update = database.prepare("UPDATE position SET step = step + 1");
  const commits = (count) => () => {
    for (let done = 0; done < count; done++) update.run();
  };
  return {
    chain: commits,
    map: (count) => commits(count / 5),
    async shell(count) {
      const { execa } = await import("execa");
      return async () => {
        for (let done = 0; done < count; done++) {
          await execa("/bin/sh", ["-c", "echo x"]);
          update.run();
        }
      };
    },
    gate: () => ({ park: commits(1), resume: commits(2) }),
  };
}
