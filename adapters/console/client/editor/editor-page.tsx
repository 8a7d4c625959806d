import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import { call, type Diagnostic, path, type Reply, type Workflow, withQuery } from "../api.js";
import { draftOf } from "../drafts.js";
import { RunForm } from "../pages/run-form.js";
import { Changes } from "../parts/changes.js";
import { Dialog } from "../parts/dialog.js";
import { Icon } from "../parts/icon.js";
import { Await, Page } from "../parts/page.js";
import { ProblemNote } from "../parts/problem.js";
import { say } from "../preferences.js";
import { editLink, go, param } from "../route.js";
import { useAction } from "../use-action.js";
import { useData } from "../use-data.js";
import { TEMPLATES } from "./templates.js";
import { Tests } from "./test-results.js";
import { check, type Target } from "./use-check.js";
import { Workbench } from "./workbench.js";

type Noun = "workflow" | "persona";
type Source = Reply<"sourceSchema"> & Partial<Workflow>;

interface Draft {
  text: string;
  /** The version on disk that the edit started from. A new file has none. */
  version?: string;
}

const isError = ({ severity }: Diagnostic): boolean => severity === "error";

const STARTERS = ["gate", "schedule", "session"] as const;

/** The editor works in line feeds. A file that had carriage returns gets them back when it is saved. */
const editable = ({ source }: Source): string => source.replace(/\r\n?/g, "\n");
const storable = (text: string, file?: Source): string =>
  file?.source.includes("\r\n") ? text.replaceAll("\n", "\r\n") : text;

/** Edits the file of the named workflow or persona, or without a name makes one. */
export function EditorPage({ noun, name }: { noun: Noun; name?: string }) {
  const words = say();
  const base = `/api/${noun}s`;
  const url = name === undefined ? undefined : withQuery(base + path`/${name}`, { file: param("file") });
  // The stream tells of a file only when what it defines has changed, and a comment defines nothing.
  const loaded = useData<Source>(url, { follows: "files", pollMs: 2000 });
  // What a save gave back stands in for the file until that has been read again.
  const [saved, setSaved] = useState<{ file: Source; over?: Source }>();
  const file = saved && saved.over === loaded.data && !loaded.problem ? saved.file : loaded.data;
  const draftName = url ?? base;
  const [draft, setDraft] = draftOf<Draft>(draftName);
  const [newName, setNewName] = useState<string>();
  const [starter, setStarter] = useState<keyof typeof TEMPLATES>(noun === "persona" ? noun : "gate");
  const [dialog, setDialog] = useState<"delete" | "run" | "discard">();
  const { isBusy, problem, perform } = useAction();

  const isGone = ["not-found", "unknown-workflow"].includes(loaded.problem?.refused ?? "");
  const original = name === undefined ? TEMPLATES[starter] : file && editable(file);
  const text = draft?.text ?? original;
  const hasConflict = file && draft && draft.version !== file.version;
  const target: Target = isGone ? { noun } : { noun, replaces: name, file: param("file") };
  const usedBy = file && file.usedBy.length > 0 && <p class="note warn">{words.usedBy(file.usedBy.join(", "))}</p>;

  async function write(sent: string): Promise<void> {
    const source = storable(sent, file);
    const result = await (url && !isGone
      ? call<Source>("PUT", url, { source, version: draft?.version })
      : call<Source>("POST", base, { source }));
    setSaved({ file: result, over: loaded.data });
    const isMoved = result.name !== name;
    // What was typed while the server was saving is a draft of the saved file, wherever that now is.
    const typedOn = draftOf<Draft>(draftName)[0]?.text ?? sent;
    setDraft(undefined);
    if (typedOn !== sent) {
      draftOf<Draft>(isMoved ? base + path`/${result.name}` : draftName)[1]({ text: typedOn, version: result.version });
    }
    if (isMoved) go(editLink(noun, result.name), "replace");
  }

  async function save(): Promise<void> {
    if (text === undefined || (file && !draft)) return;
    const checked = file && (await check(target, text));
    const isRenamed = checked && checked.name !== file.name && !checked.diagnostics.some(isError);
    if (isRenamed && !file.shipped && !file.diagnostics.some(isError)) setNewName(checked.name);
    else await write(text);
  }

  async function remove(): Promise<void> {
    await call("DELETE", withQuery(base + path`/${name ?? ""}`, { file: target.file, version: file?.version }));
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
      {text === undefined || file?.uneditable ? (
        <Await on={loaded}>
          {() => <ProblemNote problem={{ refused: "not-editable", message: file?.uneditable ?? "" }} />}
        </Await>
      ) : (
        <Workbench
          target={target}
          text={text}
          onChange={(typed) => setDraft({ text: typed, version: draft ? draft.version : file?.version })}
        />
      )}
      {noun === "workflow" && file && !file.uneditable && text !== undefined && <Tests name={file.name} text={text} />}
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
          {usedBy}
        </Dialog>
      )}
      {newName !== undefined && text !== undefined && (
        <Dialog
          title={words.renameTitle(name ?? "", newName)}
          confirm={words.rename}
          onConfirm={() => write(text)}
          onClose={() => setNewName(undefined)}
        >
          <p>{words.renameWarning[noun]}</p>
          {usedBy}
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
