import { useRef, useState } from "preact/hooks";
import { type Gate, path, type Wait } from "../api.js";
import { draftNames } from "../drafts.js";
import { say } from "../preferences.js";
import { useData } from "../use-data.js";
import { GateCard } from "./gate-card.js";
import { RequestCard } from "./request-card.js";
import { waitOfDraft } from "./wait-card.js";

const AT_FIRST = 3;
const MORE_AT_ONCE = 10;

type Item = Gate | Wait;

interface Props {
  open: Item[];
  /** Left out, the cards are of any run, and link to theirs. */
  run?: string;
}

/**
 * The cards of what waits for a person. A card keeps its place once it has been drawn: when its wait ends it stays,
 * with the outcome, until it is dismissed. New ones go last. So no card ever takes the place of another by itself.
 */
export function Inbox({ open, run }: Props) {
  const [room, setRoom] = useState(AT_FIRST);
  const [, redraw] = useState({});
  // A card in which something was typed comes back after a reload, even if its wait has ended.
  const typedIn = draftNames().flatMap((name) => waitOfDraft(name) ?? []);
  const places = useRef(
    new Map<string, Item | undefined>(
      typedIn.filter((one) => run === undefined || one.run === run).map(({ token }) => [token, undefined]),
    ),
  ).current;

  const openTokens = new Set(open.map(({ token }) => token));
  let shown = open.filter(({ token }) => places.has(token)).length;
  for (const item of open) {
    if (!places.has(item.token) && shown >= room) continue;
    if (!places.has(item.token)) shown++;
    places.set(item.token, item);
  }
  return (
    <div class="stack inbox">
      {[...places].map(([token, lastSeen]) => (
        <Place
          key={token}
          {...{ token, lastSeen }}
          isOpen={openTokens.has(token)}
          linksToRun={run === undefined}
          onDismiss={() => places.delete(token) && redraw({})}
        />
      ))}
      {open.length > shown && (
        <button type="button" onClick={() => setRoom(shown + MORE_AT_ONCE)}>
          {say().showMore}
        </button>
      )}
    </div>
  );
}

interface PlaceProps {
  token: string;
  lastSeen?: Item;
  isOpen: boolean;
  linksToRun: boolean;
  onDismiss(): void;
}

function Place({ token, lastSeen, isOpen, ...card }: PlaceProps) {
  const { data: ended } = useData<Item>(isOpen ? undefined : path`/api/waits/${token}`, { follows: "nothing" });
  const item = ended ?? lastSeen;
  if (!item) return null;
  return item.kind === "gate" && "files" in item ? (
    <GateCard gate={item} isOpen={isOpen} {...card} />
  ) : (
    <RequestCard wait={item} isOpen={isOpen} {...card} />
  );
}
