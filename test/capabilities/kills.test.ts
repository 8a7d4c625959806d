import { test } from "vitest";
import { runKilledJob } from "./killed-job.js";

test("a conversation, a secret and what is new outlast kills", () => runKilledJob());
