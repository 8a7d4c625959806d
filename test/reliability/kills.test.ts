import { test } from "vitest";
import { killAtRandom } from "./support/kill-harness.js";
import { roundsOr } from "./support/scale.js";
import { sqliteUnderTest } from "./support/stores-under-test.js";

/** Half of them on each platform. */
const KILLS = Math.ceil(roundsOr(8) / 2);

test.concurrent.for(["telegram", "discord"])(
  "SIGKILL at random moments loses and repeats nothing on %s",
  (platform, context) => killAtRandom(context, platform, sqliteUnderTest, KILLS),
);
