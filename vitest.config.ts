import { defineConfig } from "vitest/config";
import { COMPILED_FILES, useCompiledSource } from "./test/support/compiled-source.js";

const shared = { globalSetup: ["test/support/build-once.ts", "test/support/bundled-programs.ts"], restoreMocks: true };

export default defineConfig({
  test: {
    maxWorkers: 6,
    projects: [
      {
        plugins: [useCompiledSource],
        test: {
          ...shared,
          name: "main",
          globalSetup: [...shared.globalSetup, "test/support/compiled-source.ts"],
          server: { deps: { external: [COMPILED_FILES] } },
          include: ["test/**/*.test.ts"],
          // No test replaces a module, and loading them all again for each file takes a quarter of the time.
          isolate: false,
          exclude: ["test/system/**", "test/models/**", "test/outside/**"],
          testTimeout: 60_000,
          hookTimeout: 60_000,
          expect: { poll: { timeout: 30_000, interval: 20 } },
        },
      },
      ...["system", "models"].map((name) => ({
        test: {
          ...shared,
          name,
          include: [`test/${name}/**/*.test.ts`],
          testTimeout: 300_000,
          hookTimeout: 600_000,
          expect: { poll: { timeout: 60_000, interval: 50 } },
        },
      })),
      // These read files written elsewhere, from the folder that CUEGATE_OUTSIDE names.
      { test: { ...shared, name: "outside", include: ["test/outside/**/*.test.ts"], testTimeout: 120_000 } },
    ],
  },
});
