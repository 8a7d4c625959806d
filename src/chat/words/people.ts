import { count } from "./count.js";

const en = {
  askedBy: (who: string) => `from ${who}`,
  you: "you",
  anAdmin: "an admin",
  theOperator: "the operator",
  unnamedPeople: (people: number, followsNames: boolean): string =>
    followsNames ? count(people, "other") : people === 1 ? "one named person" : `${people} named people`,
  listed: (items: string[]) => new Intl.ListFormat("en-GB").format(items),
};

const zh: typeof en = {
  askedBy: (who) => `发起人：${who}`,
  you: "你",
  anAdmin: "管理员",
  theOperator: "操作员",
  unnamedPeople: (people, followsNames) => (followsNames ? `另外 ${people} 人` : `指定的 ${people} 人`),
  listed: (items) => items.join("、"),
};

export const PEOPLE_WORDS = { en, zh };
