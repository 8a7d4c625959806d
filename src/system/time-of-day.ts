/** A time of day that was found in a text. */
export interface TimeOfDay {
  /** On the 24-hour clock. */
  hour: number;
  minute: number;
  /** Nothing but the number says which half of the day is meant. */
  isBare: boolean;
  /** The text around it. */
  rest: string;
}

const DIGITS = "零一二三四五六七八九";

/** The hours that each part of the day can have, as people write them, and what they come to. */
const PARTS_OF_DAY: [words: RegExp, hourOf: (written: number) => number | undefined][] = [
  [/(?<![a-z])a\.?m\b\.?|凌晨/, (hour) => (hour <= 12 ? hour % 12 : undefined)],
  [/(?<![a-z])p\.?m\b\.?|(in the )?afternoons?|下午/, (hour) => (hour === 0 ? undefined : (hour % 12) + 12)],
  [/(in the )?mornings?|早上|早晨|上午/, (hour) => (hour < 12 ? hour : undefined)],
  [/中午/, (hour) => ({ 11: 11, 12: 12, 1: 13, 2: 14, 13: 13, 14: 14 })[hour]],
  // Twelve or one at night is on another date than the one that was named.
  [/(in the )?evenings?|(at )?\bnights?|傍晚|晚上|夜里/, (hour) => (hour % 12 >= 5 ? (hour % 12) + 12 : undefined)],
];

const FORMS = [
  /(?<![\d:])(\d{1,2}):(\d\d)(?![\d:])/,
  /(?<![\d:.])(\d{1,2}) ?[点點时時](?: ?(\d{1,2})分?|[钟鐘整])?/,
  /(?<![\d:.])(\d{1,2})(?= ?([ap]\.?m\b|o'clock))/,
  /(?<=\bat )(\d{1,2})(?![\w:./-])/,
];

/** Writes Chinese numbers below a hundred in digits. */
export function withDigits(text: string): string {
  const digit = (character: string): number => DIGITS.indexOf(character.replace(/[两兩]/, "二"));
  return text
    .replace(/([一二三四五六七八九])?十([一二三四五六七八九])?/g, (_, tens = "一", ones = "零") =>
      String(digit(tens) * 10 + digit(ones)),
    )
    .replace(/[零一二两兩三四五六七八九]/g, (character) => String(digit(character)));
}

/** Spells out "tonight" and the like, and puts a Chinese hour and minute in digits, for `findTimeOfDay`. */
export function withHoursInDigits(text: string): string {
  return text
    .replace("tonight", "today evening")
    .replace(/([今明])([早晚])上?/, "$1天$2上")
    .replace(
      /[零一二两兩三四五六七八九十]+(?=[分刻])|(?<![周週期拜])[一二两兩三四五六七八九十]+(?=[点點])/g,
      withDigits,
    );
}

/** The time of day in lower-case text, or what is wrong with it. Undefined when the text has none. */
export function findTimeOfDay(given: string): TimeOfDay | "which-half" | "unread" | undefined {
  const text = given
    .replace(/\b(noon|midday)\b/, "12:00")
    .replace(/(?<=[点點])(半|([13])刻)/, (_, __, quarters = 2) => `${quarters * 15}分`);
  const found = FORMS.map((form) => form.exec(text)).find(Boolean);
  if (!found) return undefined;
  const [whole, written = "", minutes = ""] = found;
  const minute = Number.parseInt(minutes, 10) || 0;
  if (Number(written) > 23 || minute > 59) return "unread";
  const rest = `${text.slice(0, found.index)} ${text.slice(found.index + whole.length)}`.replace("o'clock", "");
  const parts = PARTS_OF_DAY.filter(([words]) => words.test(rest));
  if (parts.length === 0) {
    const isBare = /^([1-9]|1[01])$/.test(written);
    // Few who write "at 3" mean the night, and it is not for us to say that they mean the afternoon.
    return isBare && Number(written) <= 6 ? "which-half" : { hour: Number(written), minute, isBare, rest };
  }
  const [hour, ...others] = parts.map(([, hourOf]) => hourOf(Number(written)));
  if (hour === undefined || others.some((other) => other !== hour)) return "which-half";
  return { hour, minute, isBare: false, rest: parts.reduce((left, [words]) => left.replace(words, " "), rest) };
}

export function withoutPartOfDay(text: string): string {
  return PARTS_OF_DAY.reduce((left, [words]) => left.replace(words, " "), text);
}
