const ESCAPES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;" };
const SIGNS: Record<string, string> = { amp: "&", lt: "<", gt: ">" };

/** With these three signs escaped, a text can hold no mention and no link. */
export const escaped = (text: string): string => text.replace(/[&<>]/g, (sign) => ESCAPES[sign] ?? sign);

export const mentionedIn = (text: string): string[] => [...text.matchAll(/<@(\w+)/g)].flatMap(([, id]) => id ?? []);

/** What a person typed, from the mrkdwn that Slack made of it. `names` has those of the people whom it mentions. */
export function typedText(mrkdwn: string, names: Record<string, string | undefined>): string {
  let endOfValue: number | undefined;
  const text = mrkdwn.replace(/<([^<>|]+)(?:\|([^<>]*))?>/g, (whole, target: string, label = "", at: number) => {
    const id = target.slice(1);
    // As a value in `approver=@Bob` or `approvers=@Ann,@Bob`, only an address is of use.
    const isValue = /[=＝]/.test(mrkdwn.charAt(at - 1)) || (mrkdwn[at - 1] === "," && at - 1 === endOfValue);
    if (isValue) endOfValue = at + whole.length;
    if (target.startsWith("@")) return isValue ? `slack:${id}` : `@${escaped(names[id] ?? "") || label || id}`;
    if (target.startsWith("#")) return isValue ? `slack:channel:${id}` : `#${label || id}`;
    if (target.startsWith("!")) return label || `@${id}`;
    // Slack links whatever looks like an address, `notes.md` included, and keeps what was typed as the label.
    const isAutomatic = label === target || label === target.replace(/^(https?:\/\/|mailto:|tel:)/, "");
    return label === "" || isAutomatic ? label || target : `${label} (${target})`;
  });
  return text.replace(/&(amp|lt|gt);/g, (_whole, name: string) => SIGNS[name] ?? "");
}
