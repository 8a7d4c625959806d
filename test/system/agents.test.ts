import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { ToolServer } from "../../adapters/agents/acp/tool-server.js";
import { textTool } from "../../adapters/agents/own-tools.js";
import { workflow } from "../support/app.js";
import { assertIsolated } from "../support/isolated.js";
import { toolCall } from "../support/model.js";
import installAgents from "./agents.install.js";
import { homeFor, isWorkDone, testAcpAgent, textOf } from "./agents-scenarios.js";
import { SETUPS } from "./agents-setups.js";

assertIsolated();
const modules = join(await installAgents(), "node_modules");

describe.each(Object.entries(SETUPS))("%s", (_name, setup) => {
  testAcpAgent(setup, modules);

  test("reads a skill's file, and calls only the tools of a server that the role lists", async () => {
    const called = [];
    const server = new ToolServer();
    onTestFinished(() => server.close());
    const tool = (name) => textTool(name, name, {}, () => called.push(name) && "Done.");
    const { url } = await server.offer([tool("shout"), tool("erase")]);
    const answer = (request) => {
      if (isWorkDone(request)) return request.toolResults.join() || "Finished.";
      const [, task] = /TASK-(\w+)/.exec(textOf(request));
      const name = request.tools.find((one) => one?.endsWith(task));
      if (!name) return "I have no such tool.";
      return toolCall(name, task === "load_skill" ? { name: "jam", file: "references/times.md" } : {});
    };
    const step = (id, task, more) => ({ id, kind: "agent", prompt: `TASK-${task}`, ...more });
    const steps = [
      step("skill", "load_skill", { role: "cook" }),
      step("unoffered", "erase"),
      step("listed", "shout", { tools: ["mcp__web__shout"] }),
      step("unlisted", "erase", { tools: ["mcp__web__shout"] }),
    ];
    const files = {
      ...workflow("w", steps, { maxParallel: 1 }),
      "personas/cook.md": "---\ndescription: Cooks: jam\ncolor: red\ntools: Read\nskills: jam\n---\nYou cook.",
      "skills/jam/SKILL.md": "Read references/times.md.",
      "skills/jam/references/times.md": "Plums take TWELVE minutes.",
    };
    const { json } = await homeFor(setup, modules, answer, files, { mcpServers: { web: { url } } });
    const [skill, unoffered, , unlisted] = (await json("run", "w")).steps;
    expect(skill.result).toContain("TWELVE");
    expect(unoffered.result).toBe("I have no such tool.");
    expect(unlisted.notes.join()).toMatch(/Denied: .*erase/s);
    expect(called).toEqual(["shout"]);
  });
});
