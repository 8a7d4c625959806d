import type * as crypto from "node:crypto";
import { createRequire } from "node:module";
import type * as english from "chrono-node/en";
import type * as chinese from "chrono-node/zh";
import type jsonata from "jsonata";
import type * as jsonc from "jsonc-parser";
import type * as cron from "node-cron";
import type stringWidth from "string-width";

// A workflow is checked synchronously, so these cannot wait for `import()`, and most commands need none.
// Each is a plain `require` of a plain name, which is what lets the build, `check:imports` and `check:unused` see it.
const require = createRequire(import.meta.url);

export const loadJsonata = (): typeof jsonata => require("jsonata");
export const loadJsonc = (): typeof jsonc => require("jsonc-parser");
export const loadCron = (): typeof cron => require("node-cron");
export const loadEnglishDates = (): typeof english => require("chrono-node/en");
export const loadChineseDates = (): typeof chinese => require("chrono-node/zh");
export const loadStringWidth = (): typeof stringWidth => require("string-width").default;
/** It takes a noticeable part of the time of `cuegate hook`, which seldom needs it. */
export const loadCrypto = (): typeof crypto => process.getBuiltinModule("node:crypto");
