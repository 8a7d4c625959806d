/** A longer message is content, even if it ends by announcing a tool call. */
const REMARK_LENGTH = 200;
/** More short messages than this are a running commentary, in whatever language. */
const MAX_REMARKS = 4;
const ANNOUNCEMENT =
  /(^|[,—] ?)((now|first|next),? )?(let me(?! know)|let['’]s|i['’]ll|i will|i['’]m going to|i need to)\b|^(now )?(check|look|read|search|runn|writ|think|work)ing\b|[让讓]我|我[来來先将將]|([:：…]|\.\.\.)$/i;
const FILLER = /^(ok(ay)?|sure|good|great|perfect|right|i see|got it|found it|one moment|好的?)[.!。！]?$/i;
const PROMISE =
  /^((ok(ay)?|sure)[,.!] )?((now|first),? )?(let me|i['’]ll|i will) (now |first |start by )?(check|read|look|search|open|list|fetch|run)(ing)? [^\n?]*$|^(好的[，。])?([让讓]我|我来|我來)先?(查|看|[读讀]|搜)[^\n？]*$/i;

/** What an agent said to the person before its tool calls: its earlier messages, without the running commentary. */
export function saidBefore(earlier: string[], last: string): string[] {
  const said = earlier.filter((message, index) => {
    const isRepeated = last.includes(message) || earlier.includes(message, index + 1);
    return !isRepeated && !(isRemark(message) && onlyAnnounces(message));
  });
  return said.filter(isRemark).length > MAX_REMARKS ? said.filter((message) => !isRemark(message)) : said;
}

/** A last message such as "Let me read the file.", from a model that then forgot to make the call. */
export function isPromise(message: string): boolean {
  return isRemark(message) && PROMISE.test(message) && onlyAnnounces(message);
}

function isRemark(message: string): boolean {
  return message.length < REMARK_LENGTH && !message.includes("\n");
}

function onlyAnnounces(message: string): boolean {
  const sentences = message.split(/(?<=[.!?])\s+|(?<=[。！？])/);
  return sentences.every((sentence) => ANNOUNCEMENT.test(sentence) || FILLER.test(sentence));
}

/** Words after a report that only say that it was handed in. */
export function isSignOff(message: string): boolean {
  return message.length < 80 && /^(done|ok(ay)?|sent)\W*$|\b(submitted|reported|handed in)\b|已提交/i.test(message);
}
