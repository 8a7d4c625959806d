import { redact, redactBytes } from "../../src/system/redact.js";

/** A placeholder key such as `none` is no secret, and hiding it would garble ordinary words. */
const SHORTEST_SECRET = 8;
const JSON_STRING = /"[^"\\]*(?:\\.[^"\\]*)*"/g;

/** Longest first, so that a secret which contains another is hidden whole. */
export function secretsIn(text: string, secrets: string[]): string[] {
  return secrets
    .filter((secret) => secret.length >= SHORTEST_SECRET && text.includes(secret))
    .sort((one, other) => other.length - one.length);
}

export function conceal(text: string, secrets: string[]): string {
  return redact(text, secretsIn(text, secrets));
}

export function concealedJson(value: unknown, secrets: string[]): string {
  const text = JSON.stringify(value);
  const escaped = secrets.map((secret) => JSON.stringify(secret).slice(1, -1));
  if (secretsIn(text, escaped).length === 0) return text;
  return text.replace(JSON_STRING, (literal) => JSON.stringify(conceal(JSON.parse(literal), secrets)));
}

export function concealedBytes(bytes: Uint8Array, secrets: string[]): Buffer<ArrayBuffer> {
  return Buffer.from(redactBytes(bytes, secrets));
}
