import * as z from "zod/mini";
import { isTimeZone } from "../system/cron-slots.js";
import { agentSchema } from "./agent-settings.js";
import { text, url, variables } from "./fields.js";

const texts = z._default(z.array(text), []);
const count = (fallback: number, least = 1): z.ZodMiniDefault<z.ZodMiniInt> =>
  z._default(z.int().check(z.gte(least)), fallback);
const matching = (pattern: RegExp, error: string): z.ZodMiniString<string> =>
  z.string().check(z.regex(pattern, { error }));

const person = (platform: string): z.ZodMiniString<string> =>
  matching(
    new RegExp(`^(${platform}:)?\\d+$`),
    "this must be a person's numeric id: not a user name, and not a chat, whose members it would not authorise",
  );

export const mcpServerSchema = z.object({
  type: z.optional(text),
  command: z.optional(text),
  args: z._default(z.array(z.string()), []),
  env: variables,
  url: z.optional(url),
  headers: variables,
});

export const configSchema = z.object({
  agents: z._default(z.record(z.string(), agentSchema), {}),
  mcpServers: z._default(z.record(z.string(), mcpServerSchema), {}),
  telegram: z.prefault(
    z.object({
      token: z.optional(z.string()),
      allow: z._default(z.array(person("telegram")), []),
      apiRoot: z._default(url, "https://api.telegram.org"),
    }),
    {},
  ),
  discord: z.prefault(
    z.object({
      token: z.optional(z.string()),
      allow: z._default(z.array(person("discord")), []),
      allowRoles: z._default(z.array(matching(/^\d+$/, "this must be a role's numeric id")), []),
      apiRoot: z._default(url, "https://discord.com/api"),
    }),
    {},
  ),
  admins: z._default(z.array(matching(/^[a-z][\w-]*:[^\s-]\S*$/, "write a person as telegram:ID or discord:ID")), []),
  http: z.prefault(
    z.union([
      z.boolean(),
      z.object({
        host: z.optional(text),
        port: z.optional(z.int().check(z.gte(0), z.lte(65535))),
        token: z.optional(z.string()),
        allowedHosts: texts,
      }),
    ]),
    true,
  ),
  workflowDirs: texts,
  personaDirs: texts,
  history: count(100, 0),
  language: z._default(z.enum(["en", "zh"]), "en"),
  timezone: z.optional(
    z.string().check(z.refine(isTimeZone, { error: "this is not a time zone, such as Asia/Taipei" })),
  ),
  passEnv: texts,
  sandbox: z._default(z.enum(["auto", "none"]), "auto"),
  maxAgents: count(8),
  database: z.optional(matching(/^postgres(ql)?:\/\//, "this must be a postgres:// URL; leave it out to use SQLite")),
  limits: z.prefault(z.object({ commandsPerMinute: count(60), queuedRuns: count(1000), toolRounds: count(50) }), {}),
});

export type ConfigFile = z.output<typeof configSchema>;
