import { type ChatDriver, type Person, type SeenMessage, type SentFile, until } from "./chat-driver.js";

/** By a field's label, such as `Amount`: text, part of an option's label, several of those, or a file. */
export type Given = Record<string, string | string[] | SentFile>;

const isFile = (value): value is SentFile => value?.bytes !== undefined;

/**
 * Answers an ask's card, or edits a gate's, the way a person does on that platform: with its buttons, forms and
 * replies. It resolves once the card has closed.
 */
export async function fillInCard(driver: ChatDriver, person: Person, card: SeenMessage, given: Given): Promise<void> {
  const left = new Map(Object.entries(given));
  const messages = () => driver.messages(card.conversation);
  const isClosed = () => messages().find(({ id }) => id === card.id).buttons.length === 0;
  const newestTurn = () => messages().findLast(({ text }) => text.startsWith("✏️"));
  let handled = JSON.stringify(newestTurn());

  const opener = card.buttons.find(({ label }) => /^(Answer|Change|Edit)$/.test(label));
  await driver.press(person, card, opener?.label ?? String([...left.values()][0]));
  const typable = [...left].filter(([, value]) => !isFile(value));
  if (opener && driver.fill && typable.length > 0) {
    await driver.fill(person, Object.fromEntries(typable));
    for (const [label] of typable) left.delete(label);
  }

  for (;;) {
    await until(
      () => isClosed() || JSON.stringify(newestTurn()) !== handled,
      () => `the next question after:\n${handled}\n${driver.notices(person).join("\n")}`,
    );
    if (isClosed()) return;
    const turn = newestTurn();
    handled = JSON.stringify(turn);
    const labels = turn.buttons.map(({ label }) => label);
    const label = [...left.keys()].find((one) => turn.text.replaceAll("*", "").split("\n").includes(one));
    const value = left.get(label);
    const press = (wanted: string) => driver.press(person, turn, wanted);
    if (labels.some((one) => one.startsWith("✏️"))) {
      await press([...left.keys()][0] ?? "Send");
    } else if (Array.isArray(value)) {
      const wrong = labels
        .slice(0, -1)
        .find((one) => one.startsWith("✅") !== value.some((part) => one.includes(part)));
      if (!wrong) left.delete(label);
      await press(wrong ?? labels.at(-1));
    } else if (left.delete(label)) {
      if (labels.length > 0) await press(String(value));
      else driver.reply(person, turn, isFile(value) ? "" : value, isFile(value) ? [value] : []);
    }
  }
}
