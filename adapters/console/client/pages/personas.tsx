import type { Reply } from "../api.js";
import { Icon } from "../parts/icon.js";
import { Await, Page } from "../parts/page.js";
import { Diagnostics } from "../parts/problem.js";
import { say } from "../preferences.js";
import { editLink, fileIfShared } from "../route.js";
import { useData } from "../use-data.js";

export function PersonasPage() {
  const words = say();
  const personas = useData<Reply<"personaSchema">[]>("/api/personas", { follows: "files" });
  const create = (
    <a class="button primary" href="#/new/persona">
      <Icon name="plus" /> {words.create.persona}
    </a>
  );
  return (
    <Page title={words.sections.personas} about={words.aboutPersonas} actions={create}>
      <Await on={personas}>
        {(list) => (
          <div class="tiles">
            {list.map(({ name, file, description, shipped, diagnostics }) => (
              <a
                key={`${file} ${name}`}
                class="card tile"
                href={editLink("persona", name, fileIfShared({ name, file }, list))}
              >
                <span class="row">
                  <span class="title">{name}</span>
                  {shipped && <span class="pill idle">{words.shipped}</span>}
                </span>
                <p class="muted">{description}</p>
                <Diagnostics list={diagnostics} />
              </a>
            ))}
          </div>
        )}
      </Await>
    </Page>
  );
}
