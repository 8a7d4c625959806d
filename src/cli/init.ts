import { appendFileSync, chmodSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { PLATFORMS } from "../../adapters/platforms.js";
import { assemble } from "../app/app.js";
import type { PlatformDefinition } from "../app/platform-definition-port.js";
import type { Config } from "../config/config.js";
import { readDotenv, variablesIn } from "../config/environment.js";
import { findConfig, findFile, openHome, SetupError } from "../config/home.js";
import { loadConfig } from "../config/load.js";
import { type Credential, hasBot } from "../config/platform-settings.js";
import type { Place } from "../definition/document/place.js";
import { openDocument } from "../definition/document/read.js";
import type { Finding } from "../system/finding.js";
import { isInteractive } from "./ask.js";
import { checkAgents, findingText } from "./doctor.js";
import { askAgent } from "./init-agent.js";
import { askCredentials, askToSetUp } from "./init-questions.js";
import { EXIT, print } from "./output.js";
import { pairingAdvice } from "./platforms.js";
import { withServices } from "./with-services.js";

const STARTER = `# Cuegate's settings. All are optional, and \${NAME} reads the environment, then .env.
# admins: ["${PLATFORMS[0]?.name}:1234"]
${PLATFORMS.map(({ name, examplePerson = "1234" }) => `# ${name}: { allow: [${examplePerson}] }`).join("\n")}
# language: en
`;

/** Sets a home up. It only ever adds to what is there. Without a terminal it takes its answers from the environment. */
export async function init(): Promise<number> {
  const home = openHome(undefined, process.env);
  const current = (): Config => loadConfig(home, process.env, { platforms: PLATFORMS });
  let hasErrors = false;
  print(`Setting up ${home}`);
  for (const folder of ["workflows", "personas", "skills"]) mkdirSync(join(home, folder), { recursive: true });
  if (!findConfig(home)) writeFileSync(join(home, "cuegate.yaml"), STARTER, { flag: "wx" });

  for (const platform of PLATFORMS) {
    if (!(await setUpPlatform(platform, current()))) hasErrors = true;
  }

  const chosen = isInteractive() && !current().agents.default ? await askAgent(current().env) : undefined;
  if (chosen?.key) keepSecret(home, chosen.key.variable, chosen.key.value);
  if (chosen) addAgent(home, chosen.agent);
  if (!report(await checkAgents(current()))) hasErrors = true;

  await withServices(async (services) => {
    const code = hasBot(services.config) ? await assemble(services).chat.pairingCode() : undefined;
    print("\nNext, run: cuegate start");
    if (code) print(`Then, ${pairingAdvice(services.config, code)}.`);
    if (!isInteractive()) print("On a terminal, `cuegate init` also asks for what is missing.");
    return EXIT.done;
  });
  return hasErrors ? EXIT.ended : EXIT.done;
}

/** Prints findings, and says whether they are free of errors. */
function report(findings: Finding[]): boolean {
  print(findings.map(findingText).join("\n"));
  return findings.every(({ level }) => level !== "error");
}

/** Checks a platform's credentials, asks for those that are missing, and saves them. False if known ones are refused. */
async function setUpPlatform(platform: PlatformDefinition, { home, platforms, env }: Config): Promise<boolean> {
  const known = platforms[platform.name];
  const check = async (answers = {}): Promise<boolean> => report(await platform.check({ ...known, ...answers }, env));
  const missing = platform.credentials.filter(({ field }) => known?.[field] === undefined);
  if (missing.length === 0 && !(await check())) return false;
  const unfit = missing.find((credential) => !variableFor(home, platform, credential));
  if (unfit) {
    const message = `${platform.title} is off, as ${platform.name}.${unfit.field} in ${findConfig(home)} has no value`;
    return report([
      { level: "warning", message, fix: "Set its variables, or remove it and run `cuegate init` again." },
    ]);
  }
  if (missing.length > 0 && platform.setUpGuide) {
    const isBegun = missing.length < platform.credentials.length || sectionOf(home, platform)?.exists === true;
    if (!isBegun && !(isInteractive() && (await askToSetUp(platform.title)))) return true;
    print(`\n${platform.setUpGuide()}\n`);
  }
  const answers = missing.length > 0 && isInteractive() ? await askCredentials(missing, check) : undefined;
  if (missing.length > 0 && !answers) return true;
  for (const credential of platform.credentials) {
    const { field } = credential;
    const variable = variableFor(home, platform, credential);
    if (!variable) continue;
    // One from the environment is saved too, since a service will not have this shell's variables.
    const inherited = process.env[variable]?.trim();
    const value = answers?.[field] ?? (inherited === known?.[field] ? inherited : undefined);
    if (value) keepSecret(home, variable, value);
  }
  return true;
}

/** The variable that a credential is read from. There is none if the config writes it out, whole or in part. */
function variableFor(home: string, platform: PlatformDefinition, { field, variable }: Credential): string | undefined {
  const written = sectionOf(home, platform)?.get(field).text;
  if (written === undefined) return variable;
  return variablesIn(written).find((one) => written.trim() === `\${${one}}`);
}

function sectionOf(home: string, { name }: PlatformDefinition): Place | undefined {
  const file = findConfig(home);
  return file === undefined ? undefined : openDocument(readFileSync(file), file).get(name);
}

function keepSecret(home: string, variable: string, value: string): void {
  if (readDotenv(findFile(home, ".env")).values[variable]) return;
  if (/['\n]/.test(value))
    throw new SetupError(`That is not a value for ${variable}: it has a quote or a line break in it.`);
  const file = join(home, ".env");
  if (existsSync(file)) chmodSync(file, 0o600);
  appendLines(file, `${variable}='${value}'\n`);
  print(`Saved ${variable} in ${file}`);
}

function addAgent(home: string, agent: object): void {
  const file = findConfig(home) ?? join(home, "cuegate.yaml");
  const lines = stringify({ agents: { default: agent } });
  // More lines would clash with a section that is there, or with a file written as JSON.
  if (/^(agents\s*:|\s*\{)/im.test(readFileSync(file, "utf8"))) print(`Add this agent to ${file}:\n${lines}`);
  else appendLines(file, lines);
}

function appendLines(file: string, lines: string): void {
  const isMidLine = existsSync(file) && /[^\n]$/.test(readFileSync(file, "utf8"));
  appendFileSync(file, isMidLine ? `\n${lines}` : lines, { mode: 0o600 });
}
