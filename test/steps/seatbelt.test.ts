import { expect, test } from "vitest";
import { seatbeltOptions } from "../../src/steps/script/sandbox.js";

test("the macOS profile closes a home again after opening the workspace that holds it", () => {
  const options = seatbeltOptions({ workspace: "/site", home: "/site/bot", visible: [] }, ["/Users/kim", "/site/bot"]);
  expect(options).toContain("P2=/site/bot");
  expect(options.at(-1).trim()).toMatch(/\(deny file-read-data file-write\* \(subpath \(param "P2"\)\)\)$/);
});
