import { setTimeout as sleep } from "node:timers/promises";
import type { OwnTool } from "../own-tools.js";

/** Agents give up on an MCP call after as little as half a minute, and people take longer than that. */
const CALL_PATIENCE_MS = 20_000;
const NOT_YET =
  "The person has your question and has not answered yet. End your turn now, with no other call. Their answer will be your next message.";

/** Lets a question outlast the call that put it. Its answer then comes as a prompt. */
export class LateAnswers {
  private readonly awaited: Promise<string>[] = [];

  constructor(private readonly patienceMs = CALL_PATIENCE_MS) {}

  around(tool: OwnTool): OwnTool {
    const run: OwnTool["run"] = async (input) => {
      const answer = Promise.resolve(tool.run(input));
      const prompt = await Promise.race([answer, sleep(this.patienceMs, undefined, { ref: false })]);
      if (prompt === undefined) this.awaited.push(answer);
      return prompt ?? NOT_YET;
    };
    return { ...tool, run };
  }

  /** Waits for the answers that the agent has been promised. */
  async take(): Promise<string | undefined> {
    const answers = await Promise.all(this.awaited.splice(0));
    return answers.length > 0 ? `${answers.join("\n\n")}\n\nGo on with the task.` : undefined;
  }
}
