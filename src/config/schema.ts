import * as z from "zod/mini";
import { limiting } from "../definition/document/coerce.js";
import { people } from "../definition/field-types.js";
import { isTimeZone } from "../system/time-zone.js";
import { agentSchema } from "./agent-settings.js";
import { text, url, variables } from "./fields.js";
import { transcribeSchema } from "./transcribe-settings.js";

const texts = z._default(z.array(text), []);
const count = (fallback: number, least = 1): z.ZodMiniDefault<z.ZodMiniInt> =>
  z._default(z.int().check(z.gte(least)), fallback);
const matching = (pattern: RegExp, error: string): z.ZodMiniString<string> =>
  z.string().check(z.regex(pattern, { error }));

export const mcpServerSchema = z.object({
  type: z.optional(text),
  command: z.optional(text),
  args: z._default(z.array(z.string()), []),
  env: variables,
  url: z.optional(url),
  headers: variables,
});

const repoSchema = z.object({
  path: text,
  base: z.optional(text),
  setup: z.optional(text),
  test: z.optional(text),
  remote: z.optional(matching(/^\w[\w./-]*$/, "this is the name of one of the repository's remotes, such as origin")),
  allow: limiting(z.optional(people)),
});

/** All but the platforms' sections, which each platform brings. */
export const configSchema = z.object({
  agents: z._default(z.record(z.string(), agentSchema), {}),
  mcpServers: z._default(z.record(z.string(), mcpServerSchema), {}),
  repos: z._default(z.record(z.string(), repoSchema), {}),
  transcribe: z.optional(transcribeSchema),
  admins: z._default(
    z.array(
      matching(
        /^[a-z][\w-]*:(?!@[\w.]+$)[^\s-]\S*$/,
        "write a person with their platform, as PLATFORM:ID, and not by @name",
      ),
    ),
    [],
  ),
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
  webhooks: z._default(
    z.record(
      matching(/^[\p{L}\p{N}_.-]{1,100}$/u, "a name is letters, digits, _, . and -"),
      z.object({ secret: text }),
    ),
    {},
  ),
  assistant: z.optional(z.union([z.boolean(), text])),
  workflowDirs: texts,
  personaDirs: texts,
  history: count(100, 0),
  historyDays: count(7, 0),
  language: z._default(z.enum(["en", "zh"]), "en"),
  timezone: z.optional(
    z.string().check(z.refine(isTimeZone, { error: "this is not a time zone, such as Asia/Taipei" })),
  ),
  passEnv: texts,
  sandbox: z._default(z.enum(["auto", "none"]), "auto"),
  maxAgents: count(8),
  database: z.optional(matching(/^postgres(ql)?:\/\//, "this must be a postgres:// URL; leave it out to use SQLite")),
  limits: z.prefault(
    z.object({
      commandsPerMinute: count(60),
      queuedRuns: count(1000),
      toolRounds: count(50),
      schedules: count(25, 0),
      scheduleMinutes: count(5),
    }),
    {},
  ),
});

export type ConfigFile = z.output<typeof configSchema>;
