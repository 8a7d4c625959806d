import { expect, test } from "vitest";
import * as z from "zod/mini";
import { loadConfig } from "../../src/config/load.js";
import { allowList, isOnAllowList } from "../../src/config/platform-settings.js";
import { spellingsOf } from "../../src/config/secrets.js";
import { longestFirst } from "../../src/system/redact.js";
import { makeHome } from "../support/home.js";

/** A platform that `src` has never heard of, with two tokens and ids that are not numbers. */
const pager = {
  name: "pager",
  title: "Pager",
  credentials: [
    { field: "token", variable: "PAGER_BOT", question: "Bot token" },
    { field: "appToken", variable: "PAGER_APP", question: "App token" },
  ],
  settings: z.object({
    token: z.optional(z.string()),
    appToken: z.optional(z.string()),
    allow: allowList("pager", /U[A-Z\d]+/, "this must be a member id"),
  }),
};
const load = (text, env = {}) => loadConfig(makeHome({ "cuegate.yaml": text }), env, { platforms: [pager] });

test("a platform is on once it has all its credentials, which become secrets that no script inherits", () => {
  expect(load("", { PAGER_BOT: "bot-123456" }).platforms.pager.isOn).toBe(false);
  const config = load("pager: { app_token: app-1234567 }", { PAGER_BOT: "bot-123456" });
  expect(config.platforms.pager).toMatchObject({ isOn: true, token: "bot-123456", appToken: "app-1234567" });
  expect([config.secrets, config.childEnv.PAGER_BOT]).toEqual([
    longestFirst(["bot-123456", "app-1234567"].flatMap(spellingsOf)),
    undefined,
  ]);
});

test("a credential whose variable is not set leaves the platform off, with a warning", () => {
  const { platforms, warnings } = load("pager: { token: a, app-token: '${UNSET}' }", { PAGER_APP: "app-1234567" });
  expect([platforms.pager.isOn, warnings[0].message]).toEqual([false, "UNSET is not set, so pager is off"]);
});

test("a platform's own schema checks its ids, and its allow list admits them there alone", () => {
  expect(() => load("pager: { allow: [ann] }")).toThrow(/cuegate.yaml:1:\d+.*a member id/);
  const config = load("pager: { allow: [U1, 'pager:U2'] }");
  const people = ["pager:U1", "pager:U2", "pager:U3", "irc:U1"];
  expect(people.filter((person) => isOnAllowList(config, person))).toEqual(["pager:U1", "pager:U2"]);
});
