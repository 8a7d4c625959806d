import { type Actor, ADMINS, OPERATOR, type Run } from "../../core/state.js";
import { oneLine } from "../markdown/span.js";
import { nameOf, type Words } from "../words/words.js";
import type { Target } from "./rendered-message.js";

const LISTED_PEOPLE = 6;

/** A run as people know it: by its workflow's title and its number, where there is a title. */
export function runName({ id, title }: Pick<Run, "id" | "title">): string {
  const number = /-0*(\d+)$/.exec(id)?.[1];
  return title && number ? `${oneLine(title, 80)} #${number}` : id;
}

/** The item that a step's key, such as `each[2]/child/review`, lies in. People count from 1. */
export function itemIn(key: string, words: Words): string | undefined {
  const places = [...key.matchAll(/\[(\d+)\]/g)].map(([, index]) => Number(index) + 1);
  return places.length > 0 ? words.item(places.join(".")) : undefined;
}

export function stepName(key: string, title?: string): string {
  return oneLine(title || key.replace(/^.*\/|\[\d+\]$/g, ""), 60);
}

/** Some hosts give no name with a command, but did with an earlier message. */
export async function personName({ data }: Target, person: Actor): Promise<string> {
  return nameOf(person.name ? person : { ...person, name: await data.nameOf(person.id) });
}

/** The people at these addresses. The bot learns a name when its owner first speaks, and counts those who have not. */
export async function peopleNamed({ data, words }: Target, addresses: string[], reader: string): Promise<string> {
  const roles: Record<string, string> = { [ADMINS]: words.anAdmin, [OPERATOR]: words.theOperator, [reader]: words.you };
  const found = await Promise.all(addresses.slice(0, LISTED_PEOPLE).map((one) => roles[one] ?? data.nameOf(one)));
  const names = found.flatMap((name) => (name ? oneLine(name, 40) : []));
  const unnamed = addresses.length - names.length;
  return words.listed(unnamed > 0 ? [...names, words.unnamedPeople(unnamed, names.length > 0)] : names);
}

/** The run and who asked for it, as the second line of a card has them. */
export async function originOf(target: Target, id: string): Promise<string[]> {
  const run = await target.data.run(id);
  const user = run?.trigger.user;
  const asker = user && !user.operator && (user.name ?? (await target.data.nameOf(user.id)));
  return [run ? runName(run) : id, ...(asker ? [target.words.askedBy(oneLine(asker, 64))] : [])];
}
