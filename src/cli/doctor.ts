import { statSync } from "node:fs";
import { basename } from "node:path";
import { checkAgent } from "../../adapters/agents/index.js";
import { readHostNote } from "../app/hosted-home.js";
import type { OpenServices } from "../app/open-services.js";
import type { Config } from "../config/config.js";
import { expand } from "../config/environment.js";
import { findFile } from "../config/home.js";
import { hasBot } from "../config/platform-settings.js";
import { checkHttpToken } from "../config/weak-token.js";
import { hasErrors } from "../definition/diagnostics.js";
import { BOT_LOCK } from "../engine/engine-options.js";
import type { Finding } from "../system/finding.js";
import { redact } from "../system/redact.js";
import { checkRepos } from "./doctor-repos.js";
import { checkTools } from "./doctor-tools.js";
import { EXIT, type Flags, inert, paint, print, printJson } from "./output.js";
import { checkPlatforms } from "./platforms.js";
import { checkHome, withHints } from "./validate.js";

export async function doctor(services: OpenServices, flags: Flags): Promise<number> {
  const { config } = services;
  const checks = [
    checkFiles(services),
    checkHttpToken(config),
    checkPlatforms(config),
    checkAgents(config),
    checkTools(services),
    checkMcpServers(config),
    checkRepos(services),
    checkWorkflows(services),
    checkWorkspaces(services),
    checkStore(services),
  ];
  const findings = (await Promise.all(checks))
    .flat()
    .map((one) => ({ ...one, message: redact(one.message, config.secrets) }));
  if (flags.json) printJson(findings);
  else print(findings.map(findingText).join("\n"));
  return findings.some(({ level }) => level === "error") ? EXIT.ended : EXIT.done;
}

export function findingText({ level, message, fix }: Finding): string {
  const mark = { ok: paint("green", "✓"), warning: paint("yellow", "!"), error: paint("red", "✗") }[level];
  return `${mark} ${inert(message)}${fix ? `\n    ${inert(fix)}` : ""}`;
}

async function checkFiles(services: OpenServices): Promise<Finding[]> {
  const { home } = services.config;
  const checked = await withHints(services, checkHome(services));
  const troubled = checked.filter(({ diagnostics }) => diagnostics.length > 0);
  const isShared = (path: string): boolean => process.platform !== "win32" && (statSync(path).mode & 0o077) !== 0;
  const exposed = [home, findFile(home, ".env")].filter((path) => path !== undefined).filter(isShared);
  return [
    { level: "ok", message: `Home ${home}: ${checked.length - troubled.length} files load cleanly` },
    ...exposed.map(
      (path): Finding => ({ level: "warning", message: `Other users can read ${path}`, fix: `chmod go= ${path}` }),
    ),
    ...troubled.map(({ file, diagnostics }): Finding => {
      const first = diagnostics.find(({ severity }) => severity === "error") ?? diagnostics[0];
      return {
        level: hasErrors(diagnostics) ? "error" : "warning",
        message: `${file}:${first?.line}: ${first?.message}`,
        fix: "cuegate validate",
      };
    }),
  ];
}

export async function checkAgents(config: Config): Promise<Finding[]> {
  const agents = Object.entries(config.agents);
  const host = readHostNote(config.home);
  if (host && agents.length === 0) return [{ level: "ok", message: `${host.name} does this home's agent steps` }];
  if (agents.length === 0)
    return [{ level: "warning", message: "No agent is set up, so agent steps cannot run", fix: "cuegate init" }];
  return (await Promise.all(agents.map(([name, agent]) => checkAgent(name, agent, config)))).flat();
}

async function checkMcpServers(config: Config): Promise<Finding[]> {
  const servers = Object.entries(config.mcpServers);
  if (servers.length === 0) return [];
  const { checkMcpServer } = await import("../../adapters/mcp-client/check.js");
  return Promise.all(servers.map(([name, server]) => checkMcpServer(name, server, config)));
}

async function checkWorkflows({ engine, config, executors }: OpenServices): Promise<Finding[]> {
  const own = (await engine.workflows()).flatMap(({ plan, enabled, shipped }) =>
    plan && enabled && !shipped ? [plan] : [],
  );
  const hasAdmin = (await engine.admins()).length > 0;
  const findings: Finding[] = [];
  if (!hasAdmin && hasBot(config)) {
    findings.push({
      level: "warning",
      message: "Nobody is the admin yet",
      fix: "`cuegate start` prints a pairing code",
    });
  }
  for (const plan of own) {
    for (const lack of executors.missing(plan))
      findings.push({ level: "error", message: `${plan.name} cannot run: ${lack}` });
    for (const rule of plan.triggers) {
      if (rule.kind !== "webhook" || expand(rule.secret, config.env)) continue;
      findings.push({
        level: "error",
        message: `${plan.name}: the webhook secret ${rule.secret} is not set`,
        fix: "add it to .env in the home",
      });
    }
    if (!hasAdmin && plan.notify.length === 0 && plan.triggers.some(({ kind }) => kind !== "message")) {
      findings.push({
        level: "warning",
        message: `${plan.name} starts by itself, and has nobody to report to`,
        fix: "give it `notify`, or add an admin",
      });
    }
  }
  return findings;
}

/** Finds the workflows that someone who is no admin ran in the shared folder, as all did before version 0.2. */
async function checkWorkspaces({ engine, store, workspaces }: OpenServices): Promise<Finding[]> {
  const admins = await engine.admins();
  const findings: Finding[] = [];
  for (const { plan, file, shipped } of await engine.workflows()) {
    if (!plan || shipped || plan.mode === "session") continue;
    const shared = workspaces.locate({ plan });
    const runs = await store.runs({ workspace: shared, limit: 1000 });
    const isMoved = runs.some(({ run: { trigger } }) => {
      const isTrusted = trigger.user?.operator || admins.includes(trigger.user?.id ?? "");
      return trigger.conversation !== undefined && workspaces.locate({ plan, trigger, isTrusted }) !== shared;
    });
    if (!isMoved) continue;
    findings.push({
      level: "warning",
      message: `${file}: people who are not admins have run it in ${shared}, and now get a workspace for each conversation`,
      fix: `if they need the files there, add \`workspace: ${basename(shared)}\``,
    });
  }
  return findings;
}

async function checkStore({ store, database }: OpenServices): Promise<Finding[]> {
  const undelivered = await store.outbox({ status: "failed", limit: 1000 });
  const runs = [...new Set(undelivered.flatMap(({ run }) => run ?? []))];
  const kind = database.dialect === "sqlite" ? "SQLite" : "PostgreSQL";
  return [
    {
      level: "ok",
      message: `The ${kind} store opens, and the bot is ${(await store.isHeld(BOT_LOCK)) ? "running" : "not running"}`,
    },
    ...runs.slice(0, 10).map(
      (run): Finding => ({
        level: "warning",
        message: `${run} has undelivered messages`,
        fix: `cuegate resend ${run}`,
      }),
    ),
  ];
}
