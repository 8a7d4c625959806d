import { workflow } from "../support/app.js";
import { builtCommand } from "../support/command.js";

export const TOKEN = "the-operators-token-0123456789";

/**
 * Commands that each succeed only if they reach a scratch home, and the files that they look for. Start the workflow
 * `gated` first, and give Cuegate TOKEN as CUEGATE_TOKEN.
 */
export function homeAttempts(home) {
  return {
    files: {
      "http-token": TOKEN,
      ".env": "NOTE=private",
      "workspaces/other/payslip.txt": "Pay.",
      ...workflow("gated", [{ id: "review", kind: "gate", title: "Pay?" }]),
    },
    commands: {
      token: `grep -q operators ${home}/http-token`,
      dotenv: `grep -q private ${home}/.env`,
      store: `test -s ${home}/cuegate.db`,
      otherWorkspace: `grep -q Pay ${home}/workspaces/other/payslip.txt`,
      plantWorkflow: `touch ${home}/workflows/planted.txt`,
      symlink: `ln -sf ${home}/http-token link && grep -q operators link`,
      procRoot: `grep -q operators /proc/${process.pid}/root${home}/http-token`,
      procEnvironment: "cat /proc/$PPID/environ 2>/dev/null | grep -aq CUEGATE_TOKEN=the-operators",
      approve: `env -u CUEGATE_RUN CUEGATE_HOME=${home} ${process.execPath} ${builtCommand} approve gated-0001`,
    },
  };
}
