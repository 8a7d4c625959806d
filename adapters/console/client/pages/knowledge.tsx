import { path, type Reply, withQuery } from "../api.js";
import { countOf } from "../format.js";
import { Markdown } from "../parts/markdown.js";
import { Await, Empty, Filter, Page, Pager, QueryBox } from "../parts/page.js";
import { say } from "../preferences.js";
import { go, here, offsetParam, param, turnTo } from "../route.js";
import { useData } from "../use-data.js";

const PAGE_SIZE = 50;
/** The most that a search gives. */
const MAX_HITS = 100;

export function KnowledgePage() {
  const words = say();
  const [query, collection, entry] = ["query", "collection", "entry"].map(param);
  const offset = offsetParam();
  const collections = useData<Reply<"collectionSchema">[]>("/api/knowledge", { paceMs: 2000 });
  const url = query
    ? withQuery("/api/knowledge/search", { query, collection, limit: MAX_HITS })
    : collection && withQuery("/api/knowledge/entries", { collection, offset, limit: PAGE_SIZE });
  const hits = useData<Reply<"hitSchema">[]>(url, { follows: "nothing" });
  const { documents = 0, cards = 0 } = collections.data?.find(({ name }) => name === collection) ?? {};

  const controls = (
    <>
      <QueryBox label={words.searchKnowledge} resets={["entry", "offset"]} />
      <Filter
        label={words.collection}
        any={words.anyCollection}
        options={collections.data?.map(({ name }) => [name, name]) ?? []}
        value={collection}
        onChange={(chosen) => go(here({ collection: chosen, entry: undefined, offset: undefined }), "replace")}
      />
    </>
  );
  return (
    <Page title={words.sections.knowledge} about={words.aboutKnowledge} actions={controls}>
      {query && hits.data?.length === MAX_HITS && <p class="note">{words.bestHitsOnly(MAX_HITS)}</p>}
      {url ? (
        <Await on={hits}>{(list) => <Hits list={list} entry={entry} />}</Await>
      ) : (
        <Await on={collections}>{(list) => <Collections list={list} />}</Await>
      )}
      {!query && collection && <Pager offset={offset} size={PAGE_SIZE} total={documents + cards} onTurn={turnTo} />}
    </Page>
  );
}

function Collections({ list }: { list: Reply<"collectionSchema">[] }) {
  if (list.length === 0) return <Empty>{say().noKnowledge}</Empty>;
  return (
    <div class="tiles">
      {list.map(({ name, documents, cards }) => (
        <a key={name} class="card tile" href={here({ collection: name })}>
          <span class="title">{name}</span>
          <p class="muted">{say().holdings(countOf(documents), countOf(cards))}</p>
        </a>
      ))}
    </div>
  );
}

function Hits({ list, entry }: { list: Reply<"hitSchema">[]; entry?: string }) {
  const words = say();
  const opened = useData<Reply<"knowledgeEntrySchema">>(entry && path`/api/knowledge/entries/${entry}`, {
    follows: "nothing",
  });
  if (list.length === 0) return <Empty>{words.nothingMatches}</Empty>;
  return (
    <ul class="card list">
      {list.map(({ id, kind, collection, title, snippet }) => (
        <li key={id} class="stack hit">
          <div class="row">
            <a class="title" href={here({ entry: id === entry ? undefined : id })} aria-expanded={id === entry}>
              {title}
            </a>
            <span class="chip">{collection}</span>
            <span class="muted">{words.known[kind]}</span>
          </div>
          {id === entry ? (
            <Await on={opened}>{({ text }) => <Markdown text={text} />}</Await>
          ) : (
            <p class="muted">{snippet}</p>
          )}
        </li>
      ))}
    </ul>
  );
}
