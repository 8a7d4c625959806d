import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ToolGuard } from "../../adapters/agents/tool-guard.js";
import { ownersOf } from "../../adapters/openclaw/access.js";
import { addressOf, routeOf } from "../../adapters/openclaw/address.js";
import { channelPlatform } from "../../adapters/openclaw/channel-platform.js";
import { objectionTo } from "../../adapters/openclaw/tool-calls.js";
import { makeHome } from "../support/home.js";

test.each([
  ["telegram", ["7", "telegram:7"], {}, "telegram:7", { to: "7" }],
  ["telegram", ["-5", "telegram:group:-5", "-5:topic:1"], { accountId: "default" }, "telegram:-5", { to: "-5" }],
  [
    "telegram",
    ["-5:topic:9", "telegram:group:-5:topic:9", "telegram:-5"],
    { threadId: 9 },
    "telegram:-5:9",
    { to: "-5", threadId: "9" },
  ],
  ["discord", ["discord:7", "user:7"], {}, "discord:7", { to: "user:7" }],
  ["discord", ["discord:channel:8", "channel:8"], { threadId: "8" }, "discord:channel:8", { to: "channel:8" }],
  ["slack", ["slack:U7", "user:U7", "D1"], { senderId: "U7" }, "slack:U7", { to: "user:U7" }],
  [
    "slack",
    ["slack:channel:C8", "C8"],
    { threadId: "1.2" },
    "slack:channel:C8;thread=1.2",
    { to: "channel:C8", threadId: "1.2" },
  ],
  [
    "matrix",
    ["matrix:!a;b %41:c"],
    { accountId: "work" },
    "matrix:!a%3Bb%20%2541:c;account=work",
    { to: "!a;b %41:c", accountId: "work" },
  ],
])("on %s, %j are one conversation, and can be written to", (channel, ids, more, address, route) => {
  for (const id of ids) expect(addressOf({ channel, id, ...more })).toBe(address);
  expect(routeOf(address)).toEqual({ channel, ...route });
});

test("a wildcard makes nobody an admin, and a bare id counts only where it is listed", () => {
  const channels = { telegram: { allowFrom: [7, "*"] }, discord: { allowFrom: ["*"] } };
  expect(ownersOf({ channels, commands: { ownerAllowFrom: ["*", "telegram:*", 7, "slack:U1"] } })).toEqual([
    "telegram:7",
    "slack:U1",
  ]);
});

test.each([
  [{ status: "suppressed", reason: "cancelled_by_message_sending_hook" }, { kind: "refused" }],
  [{ status: "failed", error: new Error("403: Forbidden: bot was blocked by the user") }, { kind: "refused" }],
  [
    { status: "failed", error: new Error("429: Too Many Requests: retry after 30") },
    { kind: "rate-limited", retryAfterMs: 30_000 },
  ],
  [
    { status: "failed", error: new Error("connect ECONNREFUSED") },
    { kind: "unreachable", mayHaveArrived: false },
  ],
  [
    { status: "failed", error: Object.assign(new Error("socket hang up"), { queueCustody: "held" }) },
    { kind: "unreachable", mayHaveArrived: true },
  ],
])("the host's outcome %# is a delivery error of the right kind", async (outcome, reason) => {
  const host = { config: () => ({}), sdk: { sendDurableMessageBatch: async () => outcome } };
  await expect(
    channelPlatform("telegram", host, () => ({ home: "" })).send("telegram:7", { text: "Hello" }),
  ).rejects.toMatchObject({
    reason,
  });
});

test("a sub-agent is held to its role's tools and its workspace", async () => {
  const [workspace, outside] = [makeHome(), makeHome()];
  const config = { home: makeHome(), workflowDirs: [], personaDirs: [] };
  symlinkSync(outside, join(workspace, "link"));
  const isAsked = async (tools, toolName, params) => {
    const briefing = {
      workspace,
      readable: [outside],
      tools,
      signal: new AbortController().signal,
      askPermission: async () => false,
      note() {},
    };
    return (await objectionTo({ toolName, params }, new ToolGuard(briefing, config, () => false))) !== undefined;
  };
  const patch = (...lines) => ({ input: ["*** Begin Patch", ...lines, "*** End Patch"].join("\n") });
  const free = [
    [undefined, "write", { path: "a/b.md" }],
    [undefined, "read", { path: join(outside, "given.md") }],
    [undefined, "apply_patch", patch("*** Add File: a.md")],
    [["Bash"], "exec", { command: "ls" }],
    [["WebSearch"], "web_search", {}],
  ];
  const asked = [
    [undefined, "exec", { command: "ls" }],
    [undefined, "web_fetch", {}],
    [undefined, "message", {}],
    [undefined, "write", {}],
    [["read"], "write", { path: "a.md" }],
    [["write"], "write", { path: "a.md", file_path: "../b.md" }],
    [undefined, "apply_patch", patch("*** Update File: a.md", "*** Move to: ../a.md")],
    ...["../a.md", "link/a.md", "~/a.md", "@/a.md", "file:///a.md"].map((path) => [["write"], "edit", { path }]),
  ];
  for (const call of free) expect(await isAsked(...call), JSON.stringify(call)).toBe(false);
  for (const call of asked) expect(await isAsked(...call), JSON.stringify(call)).toBe(true);
});
