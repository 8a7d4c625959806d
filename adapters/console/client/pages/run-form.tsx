import { useRef, useState } from "preact/hooks";
import { ApiError, call, path, type Run, type Workflow } from "../api.js";
import { Dialog } from "../parts/dialog.js";
import { type Field, Fields, readFields } from "../parts/fields.js";
import { say } from "../preferences.js";
import { go, runLink } from "../route.js";

interface Props {
  workflow: Workflow;
  /** The run to repeat. The server takes from it whatever is not changed here. */
  again?: Run;
  onClose(): void;
}

const newKey = (): string => crypto.getRandomValues(new Uint32Array(4)).join("-");

export function RunForm({ workflow, again, onClose }: Props) {
  const words = say();
  const [typed, setTyped] = useState({});
  // A second try after a lost reply finds the first one's run instead of starting another.
  const tries = useRef({ key: newKey(), bodies: new Set<string>() });
  const fields = workflow.inputs.map(
    ({ enum: options, ...input }): Field => ({
      ...input,
      options,
      default: again && Object.hasOwn(again.inputs, input.name) ? again.inputs[input.name] : input.default,
    }),
  );

  async function start(form: FormData): Promise<void> {
    const { values, attachments } = await readFields(fields, typed, form);
    const inputs = Object.fromEntries(
      Object.entries(values).map(([name, value]) => [name, value === "" ? null : value]),
    );
    const said = String(form.get("content")).replaceAll("\r\n", "\n");
    const content = said === (again?.trigger.text ?? "") ? undefined : said;
    const body = { inputs, attachments, content, workspace: form.get("workspace") || undefined, again: again?.id };
    const { key, bodies } = tries.current;
    bodies.add(JSON.stringify(body));
    const url = path`/api/workflows/${workflow.name}/execute`;
    const run = await call<Run & { isReplayed?: boolean }>("POST", url, body, { "Idempotency-Key": key });
    if (run.isReplayed && bodies.size > 1) {
      tries.current = { key: newKey(), bodies: new Set() };
      throw new ApiError({ refused: "already-started", message: words.alreadyStarted(run.id), run: run.id });
    }
    go(runLink(run.id));
  }

  const message = (
    <label class="field">
      <span>{words.message}</span>
      <textarea name="content" rows={1} defaultValue={again?.trigger.text} />
    </label>
  );
  const showsMessage = workflow.mode === "session" || Boolean(again?.trigger.text);
  return (
    <Dialog
      title={words.runNamed(workflow.title ?? workflow.name)}
      confirm={words.start}
      onConfirm={start}
      onClose={onClose}
    >
      {workflow.description && <p class="muted clamp">{workflow.description}</p>}
      {again && <p class="note">{words.sameStart(again.id)}</p>}
      {workflow.missing.map((lack) => (
        <pre key={lack} class="note warn">
          {lack}
        </pre>
      ))}
      {showsMessage && message}
      <Fields fields={fields} typed={typed} onType={setTyped} />
      <details class="more">
        <summary>{words.moreOptions}</summary>
        <div class="stack">
          <label class="field">
            <span>{words.workspace}</span>
            <input
              name="workspace"
              placeholder={again?.workspace ?? workflow.workspace ?? workflow.name}
              spellcheck={false}
            />
            <small>{words.workspaceHelp}</small>
          </label>
          {!showsMessage && message}
        </div>
      </details>
    </Dialog>
  );
}
