import { once } from "node:events";
import { chownSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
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
  const bouncers = [];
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
    /** Puts Debian's PgBouncer before a database, in session mode and otherwise as it comes. Gives the new URL. */
    async behindBouncer(url) {
      const pooled = new URL(url);
      pooled.port = String(await freePort());
      const settings = join(folder, `pgbouncer-${pooled.port}.ini`);
      writeFileSync(join(folder, "users"), '"cuegate" "loopback-password"\n');
      writeFileSync(
        settings,
        `[databases]\n* = host=127.0.0.1 port=${port}\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = ${pooled.port}
unix_socket_dir =\nauth_type = scram-sha-256\nauth_file = ${folder}/users\npool_mode = session\ndefault_pool_size = 50\n`,
      );
      const bouncer = execa("pgbouncer", [settings], { ...user, reject: false });
      bouncers.push(bouncer);
      await new Promise((resolve, reject) => {
        bouncer.stderr.on("data", (chunk) => String(chunk).includes("process up") && resolve());
        bouncer.then(({ message }) => reject(new Error(message)));
      });
      return pooled.href;
    },
    async stop() {
      await Promise.all(bouncers.map((bouncer) => bouncer.kill("SIGKILL") && bouncer));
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
