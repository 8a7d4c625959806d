import { join } from "node:path";
import type { Config } from "../config/config.js";
import type { Repository, RunStart } from "../core/state.js";
import type { JsonObject, Plan } from "../definition/plan.js";
import { asText } from "../definition/render.js";
import { repoNamed } from "../definition/repo-inputs.js";
import { messageOf } from "../system/log.js";
import { isInside, realPathOf } from "../system/workspace-path.js";
import type { Refusal, StartCommand } from "./command.js";
import { refuse } from "./refusal.js";
import type { Workspaces } from "./workspaces-port.js";

type Start = Pick<RunStart, "inputs" | "readable">;

/** Settles where a run's checkout will start. Whatever is wrong with the repository is said before there is a run. */
export async function planCheckout(
  { workspaces, config }: { workspaces: Workspaces; config: Pick<Config, "home" | "repos"> },
  plan: Plan,
  command: StartCommand,
  { inputs, readable }: Start,
): Promise<Pick<RunStart, "checkout" | "readable"> | Refusal> {
  if (!plan.checkout) return { readable };
  const cannot = (why: string): Refusal => refuse("not-configured", `${plan.name} cannot start: ${why}.`);
  if (command.workspace !== undefined) return cannot("it works in a checkout, so no workspace can be chosen for it");
  try {
    const checkout = await workspaces.inspect(repositoryFor(plan.checkout, inputs, config.repos));
    // The sandbox hides the home, and git in the checkout reads its history from the repository's objects.
    const objects = checkout.gitFolder && join(checkout.gitFolder, "objects");
    const isHidden = objects && isInside(realPathOf(config.home), objects);
    return { checkout, readable: isHidden ? [...readable, objects] : readable };
  } catch (error) {
    return cannot(messageOf(error));
  }
}

function repositoryFor(
  checkout: NonNullable<Plan["checkout"]>,
  inputs: JsonObject,
  repos: Config["repos"],
): Repository | undefined {
  const value = "repo" in checkout ? checkout.repo : asText(inputs[checkout.input]);
  if (value === "") return undefined;
  const names = Object.keys(repos);
  // An admin who gives the path of a configured repository still wants its tests run.
  const name = repoNamed(value, names) ?? names.find((one) => realPathOf(repos[one]?.path ?? "") === value);
  const settings = name === undefined ? undefined : repos[name];
  if (settings) {
    const { allow: _, ...repository } = settings;
    return { name, ...repository };
  }
  if ("input" in checkout) return { path: value };
  throw new Error(
    `there is no repository called "${value}". Add \`repos: { ${value}: { path: ... } }\` to cuegate.yaml`,
  );
}
