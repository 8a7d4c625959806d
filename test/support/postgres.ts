import { once } from "node:events";
import { chownSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import pg from "pg";

/** Debian's PostgreSQL on loopback, in a scratch folder. */
export async function startPostgres() {
  const bin = join("/usr/lib/postgresql", readdirSync("/usr/lib/postgresql").sort().at(-1), "bin");
  const folder = mkdtempSync(join(tmpdir(), "cuegate-postgres-"));
  // The server refuses to run as root.
  const idOf = async (flag) => Number((await execa("id", [flag, "postgres"])).stdout);
  const user = process.getuid() === 0 ? { uid: await idOf("-u"), gid: await idOf("-g") } : {};
  if (user.uid) chownSync(folder, user.uid, user.gid);
  const run = (program, ...args) =>
    execa(join(bin, program), ["-D", join(folder, "data"), ...args], { ...user, cwd: folder });
  const port = await freePort();
  const start = () =>
    run("pg_ctl", "-w", "-l", join(folder, "log"), "-o", `-p ${port} -h 127.0.0.1 -k ${folder} -N 200`, "start");
  const crash = () => run("pg_ctl", "-w", "-m", "immediate", "stop");
  const urlOf = (name) => `postgres://cuegate:loopback-password@127.0.0.1:${port}/${name}`;
  await run("initdb", "-U", "cuegate", "-A", "trust", "-E", "UTF8", "--no-sync");
  await start();
  let databases = 0;
  return {
    start,
    crash,
    /** Makes an empty database, and gives its URL. */
    async create() {
      const name = `test${++databases}`;
      const client = new pg.Client(urlOf("postgres"));
      await client.connect();
      await client.query(`CREATE DATABASE ${name}`);
      await client.end();
      return urlOf(name);
    },
    async stop() {
      await crash();
      rmSync(folder, { recursive: true });
    },
  };
}

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}
