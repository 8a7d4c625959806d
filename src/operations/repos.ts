import type { Plan } from "../definition/plan.js";
import { repoNamed, withRepoChoices } from "../definition/repo-inputs.js";
import type { Refusal, StartCommand } from "../engine/command.js";
import { refuse } from "../engine/refusal.js";
import { whyNotRepo } from "./authorize.js";
import type { Backend } from "./backend.js";
import type { Identity } from "./caller.js";

/** A plan as the caller is to be asked for its inputs: a `repo` offers those that they may use. */
export function withTheirRepos<One extends Pick<Plan, "inputs">>(backend: Backend, who: Identity, plan: One): One {
  if (!plan.inputs.some(({ type }) => type === "repo")) return plan;
  const usable = Object.keys(backend.config().repos).filter((name) => !whyNotRepo(backend, who, name));
  return { ...plan, inputs: withRepoChoices(plan.inputs, usable) };
}

/**
 * A start's inputs with each repository spelt out, so that the engine has no default left to choose that the caller
 * may not use. `plan` is from `withTheirRepos`.
 */
export function chooseRepos(
  backend: Backend,
  who: Identity,
  plan: Plan,
  given: StartCommand["inputs"],
): Pick<StartCommand, "inputs"> | Refusal {
  const names = Object.keys(backend.config().repos);
  const inputs = { ...given };
  const chosen = [plan.checkout && "repo" in plan.checkout ? repoNamed(plan.checkout.repo, names) : undefined];
  for (const { name, type, default: fallback, enum: choices } of plan.inputs) {
    if (type !== "repo" || names.length === 0) continue;
    const value = (given[name] === "" ? undefined : given[name]) ?? fallback;
    if (value === undefined && !choices?.length && !who.isAdmin) {
      return refuse("not-allowed", `${plan.name} needs a repository, and there is none that you may use.`);
    }
    const repo = repoNamed(value, names);
    if (repo !== undefined) inputs[name] = repo;
    chosen.push(repo);
  }
  return chosen.map((repo) => whyNotRepo(backend, who, repo)).find(Boolean) ?? { inputs };
}
