import type { Config } from "../config/config.js";
import type { Workspaces } from "../engine/workspaces-port.js";
import { sandboxProblem } from "../steps/script/confine.js";
import type { Finding } from "../system/finding.js";
import { messageOf } from "../system/log.js";

/** Says of each configured repository what a run that started now would be told. */
export function checkRepos({ config, workspaces }: { config: Config; workspaces: Workspaces }): Promise<Finding[]> {
  const findings = Object.entries(config.repos).map(async ([name, repository]): Promise<Finding> => {
    try {
      const { base, notes } = await workspaces.inspect(repository);
      const fix = (repository.setup ?? repository.test) !== undefined && sandboxProblem(config);
      if (fix) return { level: "error", message: `Repository ${name}: its setup and tests need a sandbox`, fix };
      return { level: "ok", message: [`Repository ${name}: runs start from ${base}.`, ...notes].join(" ") };
    } catch (error) {
      return { level: "error", message: `Repository ${name}: ${messageOf(error)}` };
    }
  });
  return Promise.all(findings);
}
