import { expect, test } from "vitest";
import { loadConfig } from "../../src/config/load.js";
import { addressOf } from "../../src/steps/agent/model-address.js";
import { makeHome } from "../support/home.js";

const KEYS = { ANTHROPIC_API_KEY: "a", OPENAI_API_KEY: "o", GEMINI_API_KEY: "g", OLLAMA_API_KEY: "l" };
const GOOGLE = "https://generativelanguage.googleapis.com";
const load = (agents, env = {}) => loadConfig(makeHome({ "cuegate.yaml": { agents } }), env, { platforms: [] });

test.each([
  ["google/g", undefined, {}, ["google", "g", `${GOOGLE}/v1beta`, "g"]],
  ["google/g", "https://proxy.example/v1beta/", {}, ["google", "g", "https://proxy.example/v1beta", "g"]],
  ["google/g", `${GOOGLE}/v1beta/openai/`, {}, ["openai-compatible", "g", `${GOOGLE}/v1beta/openai`, undefined]],
  [
    "google/g",
    "https://gateway.example/v1",
    {},
    ["openai-compatible", "google/g", "https://gateway.example/v1", undefined],
  ],
  ["ollama/q:8b", undefined, {}, ["ollama", "q:8b", "http://127.0.0.1:11434/api", undefined]],
  ["ollama/q", "http://gpu.example:11434/v1", {}, ["ollama", "q", "http://gpu.example:11434/api", undefined]],
  ["ollama/q", "https://ollama.com", {}, ["ollama", "q", "https://ollama.com/api", "l"]],
  ["ollama/q", undefined, { OLLAMA_HOST: "0.0.0.0" }, ["ollama", "q", "http://127.0.0.1:11434/api", undefined]],
  ["ollama/q", undefined, { OLLAMA_HOST: ":8000" }, ["ollama", "q", "http://127.0.0.1:8000/api", undefined]],
  [
    "ollama/q",
    undefined,
    { OLLAMA_HOST: "https://gpu.example" },
    ["ollama", "q", "https://gpu.example/api", undefined],
  ],
  ["openai/o", "https://gateway.example/openai", {}, ["openai", "o", "https://gateway.example/openai", "o"]],
])("%s at %s with %o is sent to the right place, with only that place's key", (model, baseUrl, env, expected) => {
  const address = addressOf("a", { model, baseUrl }, { ...KEYS, ...env });
  expect([address.provider, address.model, address.baseUrl, address.apiKey]).toEqual(expected);
});

test.each([
  [{ model: "m", fallback: "a" }, "its own fallback"],
  [{ model: "m", price: { input: 3 } }, '"output" is missing'],
  [{ model: "m", maxOutputToken: 99 }, "maxOutputTokens"],
  [{ model: "m", headers: { "X Team": "core" } }, "not the name of an HTTP header"],
  [{ model: "m", headers: { "X-Team": "one\ntwo" } }, "one line"],
  [{ model: "google/m", api: "chat" }, "openai/MODEL"],
  [{ acp: ["agent"], temperature: 1 }, "temperature is for the built-in agent"],
])("%o is refused with its cause", (agent, cause) => {
  expect(() => load({ a: agent })).toThrow(cause);
});

test("a misspelt fallback is a warning that names the likely agent", () => {
  const { warnings } = load({ a: { model: "m", fallback: "locl" }, local: { model: "m" } });
  expect(warnings).toMatchObject([{ hint: expect.stringContaining("local") }]);
});

test("Gemini's key is kept from scripts once an agent uses it, and a key in a header is a secret", () => {
  const env = { GEMINI_API_KEY: "AIza-0123456789" };
  const config = load({ a: { model: "google/g", headers: { "Helicone-Auth": "Bearer hel-0123456789" } } }, env);
  expect(config.secrets).toEqual(expect.arrayContaining([env.GEMINI_API_KEY, "hel-0123456789"]));
  expect(config.childEnv).not.toHaveProperty("GEMINI_API_KEY");
  expect(load({ a: { acp: ["gemini", "--acp"] } }, env).childEnv).toMatchObject(env);
});
