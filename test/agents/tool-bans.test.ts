import { homedir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { judge } from "../../src/agent/tool-policy.js";

const workspace = join(homedir(), "app");
const ACTIONS = {
  write: (path) => ({ kind: "write", paths: [join(workspace, path)] }),
  bash: (command) => ({ kind: "bash", command }),
  fetch: (url) => ({ kind: "fetch", url }),
  server: (tool) => ({ kind: "server", server: "tracker", tool }),
};

test.each([
  ["Write(secret)", "write", "secret/a.txt", "secrets.txt"],
  ["Write(secret/)", "write", "deep/secret/a.txt", "a.txt"],
  ["Write(key.pem)", "write", "deep/key.pem", "monkey.pem"],
  ["Write(app)", "write", "app/a.txt", "a.txt"],
  ["Write(docs/old)", "write", "docs/old/a.txt", "x/docs/old/a.txt"],
  ["Write(secret\\**)", "write", "secret/a.txt", "a.txt"],
  ["Write(~/app/secret/**)", "write", "secret/a.txt", "a.txt"],
  [`Write(${workspace}/secret)`, "write", "secret/a.txt", "a.txt"],
  [`Write(/${workspace}/secret/**)`, "write", "secret/a.txt", "a.txt"],
  ["Bash(git push)", "bash", "git push origin main", "git pull"],
  ["Bash(rm)", "bash", "rm -r a", "rmdir a"],
  ["WebFetch(domain:example.com)", "fetch", "https://example.com/a", "https://example.org/"],
  ["WebFetch(Example.com)", "fetch", "https://example.com/a", "https://example.org/"],
  ["WebFetch(https://example.com/*)", "fetch", "http://example.com/a", "https://example.org/"],
  ["WebFetch(domain: *.example.com)", "fetch", "https://www.example.com/", "https://example.org/"],
  ["WebFetch(domain:[::1])", "fetch", "http://[::1]/", "https://example.org/"],
  ["delete_*", "server", "delete_issue", "get_issue"],
  ["mcp__*__delete_*", "server", "delete_issue", "get_issue"],
  ["mcp__Tracker__Delete_Issue", "server", "delete_issue", "get_issue"],
  ["tracker.delete_issue", "server", "delete_issue", "get_issue"],
])("the ban %s stops the %s of %s, and not of %s", (ban, kind, stopped, left) => {
  const situation = {
    tools: ["files", "bash", "fetch", "tracker"],
    disallowedTools: [ban],
    workspace,
    readable: [],
    hidden: [],
    trusted: [],
    isShellExposed: false,
  };
  expect(judge(ACTIONS[kind](stopped), situation).decision).toBe("deny");
  expect(judge(ACTIONS[kind](left), situation).decision).toBe("allow");
});
