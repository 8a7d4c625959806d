import { useState } from "preact/hooks";
import { call, type Person, path } from "../api.js";
import { wordFor } from "../format.js";
import { Dialog } from "../parts/dialog.js";
import { Await, Empty, Page } from "../parts/page.js";
import { say } from "../preferences.js";
import { type Loaded, useData } from "../use-data.js";

export const usePeople = (): Loaded<Person[]> => useData("/api/people", { follows: "files", pollMs: 5000 });

export function PeoplePage() {
  const words = say();
  const people = usePeople();
  const [leaving, setLeaving] = useState<Person>();
  const row = (person: Person) => (
    <li key={person.id} class="row entry">
      <div>
        <div class="row">
          <span class="title">{person.name ?? person.id}</span>
          {person.isAdmin && <span class="pill busy">{words.admin}</span>}
        </div>
        <p class="meta">
          {person.name && <span>{person.id}</span>}
          <span>{words.grantedBy(person.grantedBy.map((one) => wordFor(words.grants, one)).join(", "))}</span>
        </p>
      </div>
      {person.grantedBy.includes("pairing") && (
        <button type="button" class="danger" onClick={() => setLeaving(person)}>
          {words.unpair}
        </button>
      )}
    </li>
  );
  return (
    <Page title={words.sections.people} about={words.aboutPeople}>
      <Await on={people}>
        {(list) => (list.length === 0 ? <Empty>{words.noPeople}</Empty> : <ul class="card list">{list.map(row)}</ul>)}
      </Await>
      {leaving && (
        <Dialog
          title={words.confirmChoice(words.unpair, leaving.name ?? leaving.id)}
          confirm={words.unpair}
          isDangerous
          onConfirm={() => call("DELETE", path`/api/people/${leaving.id}/pairing`)}
          onClose={() => setLeaving(undefined)}
        >
          <p>{words.unpairWarning}</p>
        </Dialog>
      )}
    </Page>
  );
}
