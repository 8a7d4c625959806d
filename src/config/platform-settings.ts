import * as z from "zod/mini";
import type { Environment } from "./home.js";
import type { PlatformConfig } from "./sections.js";

/** A secret that a bot needs in order to connect. */
export interface Credential {
  /** Its field in the platform's section of `cuegate.yaml`. */
  field: string;
  /** The variable that stands in for the field. `cuegate init` saves an answer under it in `.env`. */
  variable: string;
  /** What `cuegate init` asks. */
  question: string;
}

/** What the config has to know of a chat platform. */
export interface ConfigurablePlatform<Settings extends object = object> {
  /** Its section of `cuegate.yaml`, and the prefix of its addresses. */
  name: string;
  /** As people write it. */
  title: string;
  /** The platform is switched on when all of these are set. */
  credentials: Credential[];
  /** Its section, with a default for every field. `allow` and `allowRoles` say who may use the bot. */
  settings: z.ZodMiniType<Settings>;
}

/** The part of the config that is read here. */
type WithPlatforms = { platforms: Record<string, PlatformConfig> };

/** The `allow` field of a platform whose ids match `id`. A person may be written with or without the prefix. */
export function allowList(platform: string, id: RegExp, error: string): z.ZodMiniType<string[]> {
  const person = z.string().check(z.regex(new RegExp(`^(${platform}:)?(${id.source})$`), { error }));
  return z._default(z.array(person), []);
}

export function resolvePlatform(platform: ConfigurablePlatform, section: unknown, env: Environment): PlatformConfig {
  const { name, title, credentials } = platform;
  const written = section as Partial<PlatformConfig>;
  // An empty field names a variable that is not set, and no other variable then stands in for it.
  const values = credentials.map(({ field, variable }) => [
    field,
    ((written[field] as string | undefined) ?? env[variable])?.trim() || undefined,
  ]);
  return {
    ...written,
    ...Object.fromEntries(values),
    title,
    isOn: values.every(([, value]) => value !== undefined),
    allow: (written.allow ?? []).map((id) => id.replace(`${name}:`, "")),
    allowRoles: written.allowRoles ?? [],
  };
}

/** A platform's own section, with the type that its schema gives. */
export function settingsOf<Settings extends object>(
  config: WithPlatforms,
  { name }: ConfigurablePlatform<Settings>,
): Settings {
  return config.platforms[name] as Settings;
}

/** Whether a platform's `allow` names a person, given as `PLATFORM:ID`, or its `allowRoles` one of their roles. */
export function isOnAllowList({ platforms }: WithPlatforms, person: string, roles: string[] = []): boolean {
  return Object.entries(platforms).some(([name, { allow, allowRoles }]) => {
    if (!person.startsWith(`${name}:`)) return false;
    return allow.includes(person.slice(name.length + 1)) || roles.some((role) => allowRoles.includes(role));
  });
}

export const hasBot = ({ platforms }: WithPlatforms): boolean => Object.values(platforms).some(({ isOn }) => isOn);
