import { test } from "vitest";
import { killAtRandom } from "./support/kill-harness.js";
import { roundsOr } from "./support/scale.js";
import { sqliteUnderTest } from "./support/stores-under-test.js";

const PLATFORMS = ["telegram", "discord", "slack"];
const KILLS = Math.ceil(roundsOr(9) / PLATFORMS.length);

test.concurrent.for(PLATFORMS)("SIGKILL at random moments loses and repeats nothing on %s", (platform, context) =>
  killAtRandom(context, platform, sqliteUnderTest, KILLS),
);
