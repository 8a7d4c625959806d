import { useEffect, useRef, useState } from "preact/hooks";
import { call, isSignedIn } from "./api.js";
import { discardDrafts, draftNames } from "./drafts.js";
import { EditorPage } from "./editor/editor-page.js";
import { isConnectionLost, stayLive } from "./live.js";
import { HistoryPage } from "./pages/history.js";
import { HooksPage } from "./pages/hooks.js";
import { KnowledgePage } from "./pages/knowledge.js";
import { PeoplePage } from "./pages/people.js";
import { PersonasPage } from "./pages/personas.js";
import { SchedulesPage } from "./pages/schedules.js";
import { SignInPage, useSession } from "./pages/sign-in.js";
import { TasksPage } from "./pages/tasks.js";
import { UsagePage } from "./pages/usage.js";
import { Dialog } from "./parts/dialog.js";
import { Icon, Logo } from "./parts/icon.js";
import { Empty, Page } from "./parts/page.js";
import { ProblemNote } from "./parts/problem.js";
import { chosenLanguage, language, say, theme } from "./preferences.js";
import { param, route } from "./route.js";
import { RunPage } from "./run/run-page.js";
import { useAction } from "./use-action.js";

const SECTIONS = ["workflows", "runs", "schedules", "usage", "knowledge", "personas", "people", "hooks"] as const;
const NEXT_THEME = { auto: "light", light: "dark", dark: undefined } as const;

export function App() {
  const problem = useSession();
  if (isSignedIn.value) return <Shell />;
  return isSignedIn.value === false ? <SignInPage arrival={problem} /> : null;
}

function Shell() {
  const words = say();
  const { base, page, name } = route.value;
  const section = page === "new" ? `${name}s` : page || "workflows";
  const main = useRef<HTMLElement>(null);
  const shownBase = useRef(base);
  const signOut = useAction();
  const [isLeaving, setLeaving] = useState(false);
  useEffect(stayLive, []);
  useEffect(() => {
    if (shownBase.current === base) return;
    shownBase.current = base;
    // A screen reader and the Tab key start from the new page, as they would after a page load.
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [base]);
  const leave = async (): Promise<void> => {
    await call("DELETE", "/api/session");
    discardDrafts();
    isSignedIn.value = false;
  };
  const shade = theme.value ?? "auto";

  return (
    <>
      <button type="button" class="skip primary" onClick={() => main.current?.focus()}>
        {words.skip}
      </button>
      <header class="top">
        <a class="brand" href="#/">
          <Logo /> Cuegate
        </a>
        <nav>
          {SECTIONS.map((one) => (
            <a key={one} href={`#/${one}`} aria-current={one === section ? "page" : undefined}>
              <Icon name={one} />
              {words.sections[one]}
            </a>
          ))}
        </nav>
        <button
          type="button"
          class="quiet"
          lang={language.value === "en" ? "zh-Hans" : "en"}
          onClick={() => (chosenLanguage.value = language.value === "en" ? "zh" : "en")}
        >
          {language.value === "en" ? "中文" : "English"}
        </button>
        <button
          type="button"
          class="quiet"
          title={words.themes[shade]}
          onClick={() => (theme.value = NEXT_THEME[shade])}
        >
          <Icon name={shade} />
        </button>
        <button
          type="button"
          class="quiet"
          title={words.signOut}
          onClick={() => (draftNames().length > 0 ? setLeaving(true) : signOut.perform(leave))}
        >
          <Icon name="leave" />
        </button>
      </header>
      <div class="connection" role="status">
        {isConnectionLost.value && <p>{words.connectionLost}</p>}
      </div>
      <main ref={main} tabIndex={-1}>
        <ProblemNote problem={signOut.problem} />
        <Routed key={`${base} ${param("file")}`} />
      </main>
      {isLeaving && (
        <Dialog
          title={words.signOutTitle}
          confirm={words.signOut}
          isDangerous
          onConfirm={leave}
          onClose={() => setLeaving(false)}
        >
          <p>{words.signOutWarning(draftNames().length)}</p>
        </Dialog>
      )}
    </>
  );
}

function Routed() {
  const { page, name } = route.value;
  switch (page) {
    case "":
    case "sign-in":
      return <TasksPage />;
    case "workflows":
      return name ? <EditorPage noun="workflow" name={name} /> : <TasksPage />;
    case "personas":
      return name ? <EditorPage noun="persona" name={name} /> : <PersonasPage />;
    case "new":
      return <EditorPage noun={name === "persona" ? name : "workflow"} />;
    case "runs":
      return name ? <RunPage id={name} /> : <HistoryPage />;
    case "schedules":
      return <SchedulesPage />;
    case "usage":
      return <UsagePage />;
    case "people":
      return <PeoplePage />;
    case "hooks":
      return <HooksPage />;
    case "knowledge":
      return <KnowledgePage />;
    default:
      return (
        <Page title={say().noSuchPage}>
          <Empty>
            <a href="#/">{say().sections.workflows}</a>
          </Empty>
        </Page>
      );
  }
}
