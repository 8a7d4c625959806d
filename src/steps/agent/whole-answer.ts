/** A longer message is content, even if it ends by announcing a tool call. */
const REMARK_LENGTH = 200;
/** More short messages than this are a running commentary, in whatever language. */
const MAX_REMARKS = 2;
const ANNOUNCES_ACTION =
  /(^|[.!,—]\s*)(now )?(let me(?! know)|let['’]s|i['’]ll|i will|i['’]m going to|i need to|now i|first,? i|next,? i)\b|^(now )?(check|look|read|search|runn|writ|think|work)ing\b|让我|讓我|我来|我來|我先|我将|我將|([:：…]|\.\.\.)$/i;

/** What an agent said to the person before its tool calls: its earlier messages, without the running commentary. */
export function saidBefore(earlier: string[], last: string): string[] {
  const isRemark = (message: string): boolean => message.length < REMARK_LENGTH && !message.includes("\n");
  const isCommentary = earlier.filter(isRemark).length > MAX_REMARKS;
  return earlier.filter((message, index) => {
    const isRepeated = [...earlier.slice(index + 1), last].some((later) => later.includes(message));
    return !isRepeated && !(isRemark(message) && (isCommentary || ANNOUNCES_ACTION.test(message)));
  });
}

/** Words after a report that only say that it was handed in. */
export function isSignOff(message: string): boolean {
  return message.length < 80 && /^(done|ok(ay)?|sent)\W*$|\b(submitted|reported|handed in)\b|已提交/i.test(message);
}
