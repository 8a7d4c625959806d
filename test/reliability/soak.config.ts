import { defineConfig } from "vitest/config";

/** The long form, for scripts/soak.mjs. One bot runs at a time, so that the figures mean something. */
export default defineConfig({
  test: {
    globalSetup: "test/support/build-once.ts",
    include: [
      "test/reliability/{kills,races,waits}.test.ts",
      "test/reliability/*.soak.ts",
      "test/definition/fuzz.test.ts",
      "test/chat/{arguments,markdown}.test.ts",
    ],
    fileParallelism: false,
    maxConcurrency: 1,
    testTimeout: 2 * 60 * 60_000,
    hookTimeout: 120_000,
  },
});
