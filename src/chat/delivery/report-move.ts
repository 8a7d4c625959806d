import { relative } from "node:path";
import type { Services } from "../../app/services-port.js";
import { findConfig, findFile, HOOK_FILES } from "../../config/home.js";
import type { Notice } from "../../core/notice.js";
import type { Json } from "../../definition/plan.js";
import type { Move } from "../../engine/moved-conversations.js";
import { oldAddressesIn } from "../../operations/old-addresses.js";
import { code, lines, paragraphs } from "../markdown/span.js";
import type { Reply } from "../present/rendered-message.js";
import { wordsFor } from "../words/words.js";

const LISTED_PLACES = 20;

/** Tells the admins, once, which lines of which files name a group by its old address. */
export async function reportMove({ catalog, config, operations }: Services, move: Move): Promise<void> {
  const { home } = config;
  const workflows = catalog.list("own").flatMap(({ file, plan }) => (plan ? file : []));
  const files = new Set([...workflows, findFile(home, ...HOOK_FILES), findConfig(home)]);
  const found = [...files].flatMap((file) => (file ? oldAddressesIn(file, [move]) : []));
  const places = [...new Set(found.map(({ file, line }) => `${relative(home, file)}:${line}`))];
  if (places.length === 0) return;
  const words = wordsFor(config);
  const reply: Reply = {
    spans: paragraphs(
      [words.groupMoved, " ", code(move.from), " → ", code(move.to)],
      lines(
        words.writeNewId,
        ...places.slice(0, LISTED_PLACES).map((place) => ["• ", code(place)]),
        places.length > LISTED_PLACES && [words.restListedBy, " ", code("cuegate validate")],
      ),
    ),
  };
  const notice: Notice = { kind: "reply", message: reply as unknown as Json };
  for (const conversation of await operations.admins()) {
    await operations.commit({ key: `moved:${move.from}:${conversation}`, outbox: [{ conversation, notice }] });
  }
}
