import { contentHash } from "../../system/content-hash.js";

/** The owner of the buttons on a card, which are for everyone who reads it. */
export const ANYONE = "all";

/** What a button or a form of an answer is about. Fields and options go by their places, since an action is short. */
export interface AnswerSubject {
  token: string;
  /** Whose answers it belongs to. */
  owner: string;
  field?: number;
  option?: number;
}

export const ownerOf = (person: string): string => contentHash(person).slice(0, 8);

export const subjectOf = ({ token, owner, field, option }: AnswerSubject): string =>
  [token, owner, field, option].filter((part) => part !== undefined).join(".");

export function readSubject(subject: string): AnswerSubject {
  const [token = "", owner = ANYONE, ...places] = subject.split(".");
  const [field, option] = places.map(Number);
  return { token, owner, field, option };
}
