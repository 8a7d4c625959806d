// The config's larger sections. They are apart from their schemas so that the published types do not need zod.
import type { JsonObject } from "../definition/plan.js";

/** Dollars for a million tokens. */
export interface Price {
  input: number;
  output: number;
  cachedInput?: number;
}

export interface ModelConfig {
  model: string;
  baseUrl?: string;
  apiKey?: string;
  /** Which of OpenAI's two APIs an `openai/` model is on. */
  api?: "responses" | "chat";
  contextTokens?: number;
  maxOutputTokens?: number;
  temperature?: number;
  headers?: Record<string, string>;
  /** The provider's own. */
  options?: JsonObject;
  price?: Price;
  /** The agent that takes a step when this one stays down. */
  fallback?: string;
  /** The model for each name that roles use, such as `haiku`. */
  aliases?: Record<string, string>;
}

export type AgentConfig =
  | ModelConfig
  | { acp: string[]; env: Record<string, string>; model?: string; price?: Price }
  | { command: string[]; env: Record<string, string> };

/** A platform's section, with its credentials filled in from the environment. */
export interface PlatformConfig {
  title: string;
  /** It has its credentials. Without them it can still be embedded in a host's bot. */
  isOn: boolean;
  /** People's ids, without the platform's prefix. */
  allow: string[];
  allowRoles: string[];
  [field: string]: unknown;
}

/** It has either `model` or `command`. */
export interface TranscribeConfig {
  model?: string;
  baseUrl?: string;
  apiKey?: string;
  language?: string;
  command?: string[];
  env: Record<string, string>;
}
