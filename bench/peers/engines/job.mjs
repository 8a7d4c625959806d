// The whole job, as every engine does it: ten agent steps that each read a file with a tool, and then a gate.
import { writeFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";

export const STEPS = 10;
export const PROMPT = "Read notes.txt and say what it holds.";
export const NOTES = "The launch is on Friday.";
/** The model says this only once the tool has given it the notes. */
export const ANSWER = "It is on Friday.";
export const baseUrl = process.env.MODEL_URL;

/** For the peers, which have no tool of their own for it. */
export function fileReader(folder) {
  writeFileSync(join(folder, "notes.txt"), NOTES);
  return ({ path }) => readFile(join(folder, path), "utf8");
}

export function checkAnswer(text) {
  if (text !== ANSWER) throw new Error(`an agent answered ${JSON.stringify(text)}`);
  return text;
}
