const WIRING = "src/(cli/|app/(app\\.ts|open-)|index\\.ts)";

/** Code in `folder` may import from itself and from `allowed`, and from nothing else of ours. */
const only = (folder, ...allowed) => ({
  name: `${folder}-imports`,
  severity: "error",
  from: { path: `^src/${folder}/` },
  to: { path: "^(src|adapters)/", pathNot: `^src/(${[folder, ...allowed].join("|")})[/.]` },
});

const sdk = (packages, ...folders) => ({
  name: `${folders[0].replace("/", "-")}-keeps-its-sdk`,
  severity: "error",
  from: { pathNot: `^adapters/(${folders.join("|")})` },
  to: { path: `node_modules/(${packages})/` },
});

const BELOW_ENGINE = ["system", "definition", "core", "config"];
const ABOVE_ENGINE = [...BELOW_ENGINE, "engine", "network", "documents"];
const SERVED = [...ABOVE_ENGINE, "operations", "app/services-port", "knowledge/knowledge-port"];

const INTERFACES = ["src/(cli|chat|triggers|tools|sessions)/", "adapters/(?!postgres/|agents/)"];
/** Delivery works the outbox off, and these commands tend the store itself. `hook` only appends an event, at speed. */
const BEHIND_OPERATIONS = ["src/chat/(chat\\.ts|delivery/|live/|present/)", "src/cli/(cluster|doctor|hook)"];

module.exports = {
  forbidden: [
    {
      name: "no-cycles",
      severity: "error",
      from: {},
      // A contract holds only types, and may name those of the code that keeps it.
      to: { circular: true, viaOnly: { pathNot: "-port\\.ts$" } },
    },
    only("system"),
    only("network", "system"),
    only("documents", "system", "network", "config"),
    only(
      "agent",
      "definition/plan",
      "core/state",
      "core/activity",
      "core/wait",
      "system/json",
      "system/literal-pattern",
      "system/workspace-path",
    ),
    only("prompt", "definition/plan", "agent"),
    only("definition", "system"),
    only("config", "definition", "system"),
    only(
      "core",
      "definition/plan",
      "definition/render",
      "definition/inputs",
      "definition/answers",
      "definition/misspelt-fields",
      "system/shorten",
      "system/literal-markdown",
    ),
    {
      name: "core-is-pure",
      comment: "Nothing that the scheduler reaches may import one of Node's modules or a package.",
      severity: "error",
      from: {
        path: "^src/(core/|definition/(plan|render|inputs|answers|suggest|misspelt-fields)\\.ts|system/(json|shorten|literal-markdown)\\.ts)",
      },
      to: {
        pathNot:
          "^src/(core/|definition/(plan|render|inputs|answers|suggest|misspelt-fields)\\.ts|system/(json|shorten|literal-markdown)\\.ts)|fastest-levenshtein",
      },
    },
    only("workspace", ...ABOVE_ENGINE),
    only("engine", ...BELOW_ENGINE),
    only("store", ...ABOVE_ENGINE),
    only("knowledge", "system", "store/database"),
    only("steps", ...ABOVE_ENGINE, "agent", "prompt", "workspace", "knowledge/knowledge-port"),
    only("rehearsal", ...ABOVE_ENGINE, "agent", "steps", "workspace", "operations/tests-port"),
    only("operations", ...ABOVE_ENGINE, "knowledge/knowledge-port"),
    only("triggers", ...SERVED),
    only("chat", ...SERVED, "triggers/triggers-port", "steps/agent/history"),
    only("tools", ...SERVED, "authoring/draft", "authoring/guide"),
    only("sessions", ...SERVED, "tools", "chat", "agent", "workspace/files", "steps/agent/session-tools-port"),
    only("authoring", ...SERVED),
    only("capabilities", ...SERVED, "steps", "workspace", "authoring", "network", "documents"),
    {
      name: "adapters-are-wired-in",
      comment: "The OpenClaw plugin is an entry point, and so opens the app itself.",
      severity: "error",
      from: { path: "^adapters/", pathNot: "^adapters/openclaw/" },
      to: { path: `^${WIRING}` },
    },
    {
      name: "interfaces-use-operations",
      comment: "An interface is handed `InterfaceServices`, which has no store and no engine, and cannot name them.",
      severity: "error",
      from: { path: `^(${INTERFACES.join("|")})`, pathNot: `^(${BEHIND_OPERATIONS.join("|")})` },
      to: {
        path: "^src/(store/|app/services-port|engine/(store-port|engine\\.)|operations/(backend|operations\\.))",
        // The error that says that the store is down.
        pathNot: "^src/store/migrate",
      },
    },
    sdk("grammy", "telegram"),
    sdk("discord\\.js", "discord"),
    sdk("@slack", "slack"),
    sdk("ai|@ai-sdk|ollama-ai-provider-v2", "agents/model"),
    sdk("@agentclientprotocol", "agents/acp"),
    sdk("pg|graphile-worker", "postgres"),
  ],
  options: {
    parser: "swc",
    // The parser does not read JSX. That code runs in a browser, and is built apart.
    exclude: "^adapters/console/client",
    doNotFollow: { path: "node_modules" },
    enhancedResolveOptions: { exportsFields: ["exports"], conditionNames: ["import", "node", "default"] },
  },
};
