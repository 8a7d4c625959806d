import { openAgent } from "../../adapters/agents/index.js";
import { createToolServers } from "../../adapters/mcp-client/tool-servers.js";
import { PLATFORMS } from "../../adapters/platforms.js";
import type { Role } from "../../adapters/postgres/cluster.js";
import type { Agent } from "../agent/agent-port.js";
import { createCapabilities } from "../capabilities/capabilities.js";
import { BUILT_INS } from "../capabilities/table.js";
import type { ToolServer } from "../capabilities/tool-server-port.js";
import { variablesIn } from "../config/environment.js";
import { type Environment, openHome } from "../config/home.js";
import { LiveConfig } from "../config/live.js";
import { createCatalog } from "../definition/catalog.js";
import type { Plan } from "../definition/plan.js";
import { secretsNamedIn, secretsOf } from "../definition/secrets.js";
import { createEngine } from "../engine/engine.js";
import type { EngineOptions } from "../engine/engine-options.js";
import type { Executors } from "../engine/executor-port.js";
import { createKnowledge } from "../knowledge/knowledge.js";
import { createOperations } from "../operations/operations.js";
import { type AgentSteps, createAgentSteps } from "../steps/agent/agent-steps.js";
import type { Capability } from "../steps/capability-port.js";
import { createExecutors } from "../steps/executors.js";
import type { Database } from "../store/database.js";
import { createStore } from "../store/store.js";
import { type Log, redacting, silentLog } from "../system/log.js";
import { packageRoot } from "../system/package-root.js";
import { createWorkspaces } from "../workspace/workspaces.js";
import { openDatabase } from "./open-database.js";
import type { Services } from "./services-port.js";

/** A bot guards a new webhook's secret as the file is saved. A worker or a command looks for them this often. */
const REGUARD_MS = 5000;

export interface Options {
  /** `CUEGATE_HOME`, or else `~/.cuegate`. */
  home?: string;
  /** In place of `process.env`. */
  env?: Environment;
  /** They take the place of configured agents of the same name. */
  agents?: Record<string, Agent>;
  capabilities?: Record<string, Capability>;
  /** A host's own tools, for `call_tool`. They take the place of configured MCP servers of the same name. */
  toolServers?: Record<string, ToolServer>;
  /** More admins, such as a host's own owners. */
  admins?: () => string[];
  /** Variables that hold a host's own tokens and keys. Scripts do not inherit them, and logs hide them. */
  secretVariables?: string[];
  log?: Log;
}

export interface Tuning extends Partial<Pick<EngineOptions, "isAttended" | "backoffMs" | "prefersBot">> {
  /** With PostgreSQL, a bot leaves every run to the workers. Any other process does so while there is one. */
  role?: Role;
  /** An empty store file is an error, even in a home that shows no earlier runs. */
  refusesEmptyStore?: boolean;
  /** For a test's real steps: a folder for the store and the workspaces, in place of the home. */
  scratch?: string;
}

export interface OpenServices extends Services {
  readonly database: Database;
  readonly executors: Executors;
  readonly agentSteps: AgentSteps;
  /** Keeps the variables that these plans' webhooks and steps name away from scripts and logs. */
  guardWebhookSecrets(plans: (Plan | undefined)[]): void;
  close(graceMs?: number): Promise<void>;
}

/** Wires the engine to a home. A short command needs no more than this. */
export async function openServices(options: Options & Tuning): Promise<OpenServices> {
  const { env = process.env, agents = {}, isAttended, backoffMs = 1000, prefersBot, admins, role } = options;
  const home = openHome(options.home, env);
  const live = new LiveConfig(home, env, options.log ?? silentLog, PLATFORMS);
  live.guard(options.secretVariables ?? []);
  const config = live.get;
  const log = redacting(options.log ?? silentLog, () => config().secrets);
  const catalog = createCatalog({
    home,
    shippedRoot: packageRoot,
    capabilities: BUILT_INS,
    get workflowDirs() {
      return config().workflowDirs;
    },
    get personaDirs() {
      return config().personaDirs;
    },
  });
  const database = await openDatabase(options.scratch ?? home, options.scratch ? undefined : config().database, {
    refusesEmpty: options.refusesEmptyStore,
    report: (progress) => log.warn({}, progress),
  });
  const now = (): number => Date.now();
  const workspaces = createWorkspaces(options.scratch ?? home, config);
  const store = createStore(database, now, {
    workspaceRoot: () => workspaces.root,
    secrets: () => config().secrets,
    findSecrets: live.findSecrets,
  });
  const knowledge = createKnowledge(database, {
    now,
    timezone: () => config().timezone,
    secrets: () => config().secrets,
  });
  const agentSteps = createAgentSteps({
    config,
    store,
    agents,
    log,
    openSessionTools: async (task, context) =>
      (await import("../sessions/session-tools.js")).openSessionTools(services, task, context),
    openAgent: (name, agent) => openAgent(name, agent, { config, knowledge, log }),
  });
  const capabilities = createCapabilities(
    () => services,
    createToolServers(config, options.toolServers),
    options.capabilities,
  );
  const steps = createExecutors({ config, knowledge, agentSteps, capabilities });
  let guardedAt = Number.NEGATIVE_INFINITY;
  const executors: Executors = {
    ...steps,
    perform(task, context) {
      if (performance.now() - guardedAt > REGUARD_MS) {
        guardedAt = performance.now();
        live.guard(catalog.secretVariables().flatMap(variablesIn));
      }
      // A run may have outlived the file that names its secrets.
      if (task.kind === "step") live.guard(secretsOf(task.step));
      return steps.perform(task, context);
    },
  };
  const withHostAdmins: EngineOptions["config"] = admins
    ? () => ({ ...config(), admins: [...config().admins, ...admins()] })
    : config;
  const executes =
    database.dialect === "sqlite"
      ? () => true
      : await (await import("../../adapters/postgres/cluster.js")).joinCluster(database, home, role);
  if (database.dialect === "postgres")
    (await import("../../adapters/postgres/shared-folders.js")).requireSharedFolders(workspaces, store, home);
  const engine = createEngine({
    store,
    catalog,
    executors,
    workspaces,
    config: withHostAdmins,
    log,
    now,
    backoffMs,
    executes,
    isAttended,
    prefersBot,
  });

  const operations = createOperations({
    config: live.current,
    secrets: () => config().secrets,
    catalog,
    engine,
    store,
    knowledge,
    requeue: async (run) => (await import("../chat/delivery/undelivered.js")).requeueRun(services, run),
    rename: async (from, to) => (await import("./rename.js")).renameWorkflow(services, from, to),
    openTests: async () =>
      (await import("./open-tests.js")).openTests(services, {
        preview: agentSteps.preview,
        openScratch: (scratch) => openServices({ ...options, scratch, role: undefined, refusesEmptyStore: false }),
      }),
  });

  const services: OpenServices = {
    get config() {
      return config();
    },
    catalog,
    engine,
    store,
    workspaces,
    knowledge,
    operations,
    log,
    database,
    executors,
    agentSteps,
    guardWebhookSecrets(plans) {
      const triggers = plans.flatMap((plan) => plan?.triggers ?? []);
      live.guard(triggers.flatMap((rule) => (rule.kind === "webhook" ? variablesIn(rule.secret) : [])));
      live.guard(plans.flatMap((plan) => (plan ? secretsNamedIn(plan) : [])));
    },
    async close(graceMs) {
      await engine.close(graceMs);
      await agentSteps.close();
      await store.close();
    },
  };
  return services;
}
