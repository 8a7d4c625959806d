import { stripVTControlCharacters } from "node:util";
import type { Agent } from "../../../src/agent/agent-port.js";
import type { AgentConfig } from "../../../src/config/config.js";
import { runConfined } from "../../../src/steps/script/confine.js";
import { noteIfUnconfined, startFault, withStderr } from "../program.js";
import type { AgentSetting } from "../setting.js";

export type CommandConfig = Extract<AgentConfig, { command: string[] }>;

/** Any program that reads a prompt on stdin and prints its answer. It runs once a turn, in the workspace. */
export function commandAgent(name: string, { command, env }: CommandConfig, { config }: AgentSetting): Agent {
  const [file = "", ...args] = command;
  const setting = `agents.${name}.command`;
  return {
    open: async ({ run, workspace, readable, signal, tools, mcpServers, model, note, secrets, markActive }) => ({
      traits: {},
      takesSecrets: true,
      lacks: { tools, mcpServers, model },
      async ask({ prompt, images, now }) {
        if (images) note(`The agent "${name}" takes no pictures, so it was given only their paths.`);
        noteIfUnconfined(name, config(), note);
        const variables = { ...env, ...secrets, CUEGATE_RUN: run, ...(now && { CUEGATE_NOW: now }) };
        const options = { env: variables, signal, input: prompt, onOutput: markActive };
        const ending = await runConfined({ file, args }, { workspace, readable }, config(), options);
        signal.throwIfAborted();
        if (ending.failure === undefined && ending.isGarbled)
          throw new Error(
            `the answer of the agent "${name}" is not UTF-8 text. Set its locale under agents.${name}.env.`,
          );
        if (ending.failure === undefined) return { text: stripVTControlCharacters(ending.stdout) };
        const cause = withStderr(`the agent "${name}" ${ending.failure}`, ending.stderr);
        throw (
          startFault(file, setting, ending) ??
          new Error(`${cause}\nRun the command in ${setting} by hand, with a prompt on stdin, to see that it works.`)
        );
      },
    }),
  };
}
