import type { PlatformDefinition } from "../../src/app/platform-definition-port.js";
import { setUpGuide } from "./manifest.js";
import { SLACK, type SlackSettings } from "./settings.js";

export const slackDefinition: PlatformDefinition<SlackSettings> = {
  ...SLACK,
  examplePerson: "U012AB3CD",
  setUpGuide,
  pairingCommand: (code) => `/wf pair ${code}`,
  check: async (settings, env) => (await import("./check.js")).checkSlack(settings, env),
  start: async (app) => (await import("./start.js")).startSlack(app),
};
