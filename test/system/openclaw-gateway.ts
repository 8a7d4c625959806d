import { once } from "node:events";
import { mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { builtFolder } from "../support/command.js";
import { writeFiles } from "../support/home.js";
import { assertIsolated, pathWith } from "../support/isolated.js";
import installOpenClaw, { pack } from "./openclaw.install.js";

export const GATEWAY_TOKEN = "loopback-only-gateway-token";

/** For each platform, the host's settings and variables that put its channel on a loopback server. */
const CHANNELS = {
  telegram: ({ token, apiRoot }) => ({
    settings: { botToken: token, apiRoot, groups: { "*": { requireMention: false } } },
  }),
  discord: ({ token, apiRoot, me, guild }) => ({
    settings: { token, applicationId: me.id, guilds: { [guild]: { requireMention: false } } },
    env: { DISCORD_API_URL: `${apiRoot}/v10` },
  }),
  slack(server) {
    const { token: botToken, appToken, apiRoot } = server.config([]).slack;
    return {
      settings: { mode: "socket", botToken, appToken, requireMention: false, replyToMode: "off" },
      env: { SLACK_API_URL: `${apiRoot}/` },
    };
  },
};

/** A real OpenClaw in a scratch HOME, with our tarball installed, on the given chat server and model. */
export async function setUpGateway({ server, model, owner, members, files, more = {} }) {
  assertIsolated();
  const { node, command, npmrc } = await installOpenClaw();
  const home = realpathSync(mkdtempSync(join(tmpdir(), "cuegate-openclaw-")));
  const port = await freePort();
  const allowFrom = [owner, ...members].map(({ id }) => id);
  const channel = CHANNELS[server.platform](server);
  const config = {
    gateway: { mode: "local", bind: "loopback", port, auth: { mode: "token" } },
    update: { checkOnStart: false },
    telemetry: { enabled: false },
    discovery: { mdns: { mode: "off" } },
    logging: { file: join(home, "gateway.log") },
    agents: { defaults: { model: { primary: "mock/mock" }, heartbeat: { every: "0m" } } },
    models: {
      catalogRefresh: { enabled: false },
      providers: {
        mock: {
          api: "openai-completions",
          baseUrl: `${model.url}/v1`,
          apiKey: "none",
          models: [{ id: "mock", name: "Mock" }],
        },
      },
    },
    plugins: { allow: [server.platform], entries: { cuegate: { config: { http: true } } }, slots: { memory: "none" } },
    commands: { ownerAllowFrom: [owner.address] },
    ...more,
  };
  writeFiles(home, { ".npmrc": npmrc, ".openclaw/openclaw.json": config });
  const cuegateHome = join(home, ".openclaw/cuegate");
  const http = { port: await freePort() };
  writeFiles(cuegateHome, { "cuegate.yaml": { http }, ...files });
  const env = {
    PATH: pathWith(node),
    HOME: home,
    LANG: "C.UTF-8",
    NO_COLOR: "1",
    OPENCLAW_GATEWAY_TOKEN: GATEWAY_TOKEN,
    ...channel.env,
  };
  const openclaw = (args, options = {}) =>
    execa(node, [command, ...args], { env, extendEnv: false, cwd: home, stdin: "ignore", ...options });
  await openclaw([
    "plugins",
    "install",
    `npm-pack:${await pack(join(home, "packed"), builtFolder)}`,
    "--force",
    "--accept-capabilities",
  ]);
  const configFile = join(home, ".openclaw/openclaw.json");
  const policy = { dmPolicy: "allowlist", allowFrom, groupPolicy: "open", streaming: { mode: "off" } };
  const channels = { [server.platform]: { ...channel.settings, ...policy } };
  writeFileSync(configFile, JSON.stringify({ ...JSON.parse(readFileSync(configFile, "utf8")), channels }));

  let gateway: ReturnType<typeof openclaw> | undefined;
  let output = "";
  async function stop(signal = "SIGTERM") {
    if (gateway?.exitCode === null) process.kill(-gateway.pid, signal);
    await gateway;
    gateway = undefined;
  }
  return {
    cuegateHome,
    cuegateUrl: `http://127.0.0.1:${http.port}`,
    openclaw,
    output: () => output,
    stop,
    async start() {
      const from = output.length;
      gateway = openclaw(["gateway", "run"], { reject: false, detached: true, all: true, buffer: false });
      await new Promise((resolve, reject) => {
        gateway.all.on("data", (chunk) => {
          output += chunk;
          if (output.includes("Cuegate is running", from)) resolve();
          if (output.includes("Cuegate did not start", from)) reject(new Error(output.slice(from)));
        });
        gateway.then(() =>
          reject(
            new Error(`The gateway exited:
${output.slice(from)}`),
          ),
        );
      });
      await server.ready();
    },
    async remove() {
      await stop("SIGKILL");
      rmSync(home, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}

async function freePort() {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}
