import { startSlack } from "../../adapters/slack/start.js";
import type { Adapter } from "../chat/stage.js";
import { type SlackServer, startSlackServer } from "../support/slack-server.js";

export const slackAdapter: Adapter<SlackServer> = {
  open: () => startSlackServer(),
  connect: (app) => startSlack(app),
  alwaysSounds: true,
};
