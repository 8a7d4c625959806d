import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { call, path, type Reply, type Workflow, withQuery } from "../api.js";
import { RunForm } from "../pages/run-form.js";
import { Changes } from "../parts/changes.js";
import { Dialog } from "../parts/dialog.js";
import { Icon } from "../parts/icon.js";
import { Await, Page } from "../parts/page.js";
import { ProblemNote } from "../parts/problem.js";
import { say } from "../preferences.js";
import { editLink, go } from "../route.js";
import { useAction } from "../use-action.js";
import { useData } from "../use-data.js";
import { TEMPLATES } from "./templates.js";
import { useDraft } from "./use-draft.js";
import { Workbench } from "./workbench.js";

type Noun = "workflow" | "persona";
type Source = Reply<"sourceSchema"> & Partial<Workflow>;

const STARTERS = ["gate", "schedule", "session"] as const;

/** The editor works in line feeds. A file that had carriage returns gets them back when it is saved. */
const editable = ({ source }: Source): string => source.replace(/\r\n?/g, "\n");
const storable = (text: string, file?: Source): string =>
  file?.source.includes("\r\n") ? text.replaceAll("\n", "\r\n") : text;

/** Edits the file of the named workflow or persona, or without a name makes one. */
export function EditorPage({ noun, name }: { noun: Noun; name?: string }) {
  const words = say();
  const base = `/api/${noun}s`;
  const url = name === undefined ? undefined : base + path`/${name}`;
  const loaded = useData<Source>(url, { follows: "files" });
  // What a save gave back stands in for the file until that has been read again.
  const [saved, setSaved] = useState<{ file: Source; over?: Source }>();
  const file = saved && saved.over === loaded.data && !loaded.problem ? saved.file : loaded.data;
  const [draft, setDraft] = useDraft(url ?? base);
  const [starter, setStarter] = useState<keyof typeof TEMPLATES>(noun === "persona" ? noun : "gate");
  const [dialog, setDialog] = useState<"delete" | "run" | "discard">();
  const { isBusy, problem, perform } = useAction();

  const isGone = ["not-found", "unknown-workflow"].includes(loaded.problem?.refused ?? "");
  const original = name === undefined ? TEMPLATES[starter] : file && editable(file);
  const text = draft?.text ?? original;
  const hasConflict = file && draft && draft.version !== file.version;
  const latest = useRef(text);
  latest.current = text;

  async function save(): Promise<void> {
    if (text === undefined || (file && !draft)) return;
    const source = storable(text, file);
    const result = await (url && !isGone
      ? call<Source>("PUT", url, { source, version: draft?.version })
      : call<Source>("POST", base, { source }));
    setSaved({ file: result, over: loaded.data });
    const isTypedOn = latest.current !== undefined && latest.current !== text && result.name === name;
    setDraft(isTypedOn ? { text: latest.current ?? text, version: result.version } : undefined);
    if (result.name !== name) go(editLink(noun, result.name), "replace");
  }

  async function remove(): Promise<void> {
    await call("DELETE", withQuery(url ?? base, { version: file?.version }));
    setDraft(undefined);
    go(`#/${noun}s`);
  }

  useLayoutEffect(() => {
    const shortcut = (event: KeyboardEvent): void => {
      if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      perform(save);
    };
    addEventListener("keydown", shortcut);
    return () => removeEventListener("keydown", shortcut);
  });
  useEffect(() => {
    if (file && draft?.text === original) setDraft(undefined);
  }, [draft, original]);

  const actions = text !== undefined && (
    <>
      {name === undefined && noun === "workflow" && !draft && (
        <div class="segments">
          {STARTERS.map((one) => (
            <button key={one} type="button" aria-pressed={one === starter} onClick={() => setStarter(one)}>
              {words.starters[one]}
            </button>
          ))}
        </div>
      )}
      {file && !file.shipped && (
        <button type="button" class="danger" onClick={() => setDialog("delete")}>
          {words.delete}
        </button>
      )}
      {draft && (
        <button type="button" onClick={() => setDialog("discard")}>
          {words.discard}
        </button>
      )}
      {file?.mode && !draft && (
        <button type="button" onClick={() => setDialog("run")}>
          <Icon name="play" /> {words.run}
        </button>
      )}
      <button type="button" class="primary" aria-disabled={isBusy || (file && !draft)} onClick={() => perform(save)}>
        {words.save}
      </button>
    </>
  );
  const badge = (
    <span role="status">
      {draft ? <span class="pill warn">{words.unsaved}</span> : saved && <span class="pill good">{words.saved}</span>}
    </span>
  );
  const about = file && (file.shipped ? words.shippedHelp : <code>{file.file}</code>);
  const close = () => setDialog(undefined);

  return (
    <Page title={name ?? words.create[noun]} badge={badge} about={about} actions={actions}>
      {draft && problem?.refused !== "changed-on-disk" && (
        <ProblemNote problem={problem && { ...problem, diagnostics: [] }} />
      )}
      {!draft && name === undefined && <ProblemNote problem={problem} />}
      {isGone && draft && <p class="note warn">{words.goneFromDisk}</p>}
      {hasConflict && (
        <div class="note warn stack" role="alert">
          <p>{words.changedOnDisk}</p>
          <Changes before={editable(file)} after={draft.text} />
          <div class="row">
            <button type="button" onClick={() => setDraft(undefined)}>
              {words.takeDisk}
            </button>
            <button type="button" onClick={() => setDraft({ ...draft, version: file.version })}>
              {words.keepMine}
            </button>
          </div>
        </div>
      )}
      {text === undefined ? (
        <Await on={loaded}>{() => null}</Await>
      ) : (
        <Workbench
          noun={noun}
          replaces={isGone ? undefined : name}
          text={text}
          onChange={(typed) => setDraft({ text: typed, version: draft ? draft.version : file?.version })}
        />
      )}
      {dialog === "run" && <RunForm workflow={file as Workflow} onClose={close} />}
      {dialog === "delete" && (
        <Dialog
          title={words.deleteTitle(name ?? "")}
          confirm={words.delete}
          isDangerous
          onConfirm={remove}
          onClose={close}
        >
          <p>{words.deleteWarning(file?.file ?? "")}</p>
        </Dialog>
      )}
      {dialog === "discard" && (
        <Dialog
          title={words.discardTitle}
          confirm={words.discard}
          isDangerous
          onConfirm={async () => setDraft(undefined)}
          onClose={close}
        >
          <p>{words.discardWarning}</p>
        </Dialog>
      )}
    </Page>
  );
}
