import { useEffect, useState } from "preact/hooks";
import { path, type Reply, withQuery } from "../api.js";
import { countOf } from "../format.js";
import { Markdown } from "../parts/markdown.js";
import { Await, Empty, Filter, Page, SearchBox } from "../parts/page.js";
import { say } from "../preferences.js";
import { go, here, param } from "../route.js";
import { useData } from "../use-data.js";

const TYPING_PAUSE_MS = 200;

export function KnowledgePage() {
  const words = say();
  const [query, collection, entry] = ["query", "collection", "entry"].map(param);
  const [typed, setTyped] = useState(query ?? "");
  useEffect(() => setTyped((text) => (text.trim() === (query ?? "") ? text : (query ?? ""))), [query]);
  useEffect(() => {
    if (typed.trim() === (query ?? "")) return;
    const timer = setTimeout(() => go(here({ query: typed.trim(), entry: undefined }), "replace"), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [typed]);
  const collections = useData<Reply<"collectionSchema">[]>("/api/knowledge", { paceMs: 2000 });
  const hits = useData<Reply<"hitSchema">[]>(query && withQuery("/api/knowledge/search", { query, collection }), {
    follows: "nothing",
  });

  const controls = (
    <>
      <SearchBox label={words.searchKnowledge} value={typed} onInput={setTyped} />
      <Filter
        label={words.collection}
        any={words.anyCollection}
        options={collections.data?.map(({ name }) => [name, name]) ?? []}
        value={collection}
        onChange={(chosen) => go(here({ collection: chosen, entry: undefined }), "replace")}
      />
    </>
  );
  return (
    <Page title={words.sections.knowledge} about={words.aboutKnowledge} actions={controls}>
      {query ? (
        <Await on={hits}>{(list) => <Hits list={list} entry={entry} />}</Await>
      ) : (
        <Await on={collections}>{(list) => <Collections list={list} chosen={collection} />}</Await>
      )}
    </Page>
  );
}

function Collections({ list, chosen }: { list: Reply<"collectionSchema">[]; chosen?: string }) {
  if (list.length === 0) return <Empty>{say().noKnowledge}</Empty>;
  return (
    <div class="tiles">
      {list.map(({ name, documents, cards }) => (
        <a key={name} class="card tile" href={here({ collection: name })} aria-current={name === chosen || undefined}>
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
