import { useState } from "preact/hooks";
import { call, path, type Run, type Workflow } from "../api.js";
import { Dialog } from "../parts/dialog.js";
import { say } from "../preferences.js";
import { go, runLink } from "../route.js";

type Input = Workflow["inputs"][number];

/** Inputs' fields are named with this in front, which keeps them apart from the form's own. */
const INPUT = "input:";

interface Props {
  workflow: Workflow;
  /** An earlier run's inputs, to start from. */
  given?: Run["inputs"];
  onClose(): void;
}

/** Values go as they were typed. The engine converts them, and names those that it cannot. */
export function RunForm({ workflow, given = {}, onClose }: Props) {
  const words = say();
  // A second try after a lost reply finds the first one's run instead of starting another.
  const [key] = useState(() => crypto.getRandomValues(new Uint32Array(4)).join("-"));

  async function start(form: FormData): Promise<void> {
    const inputs: [name: string, value: string][] = [];
    const attachments = [];
    for (const { name } of workflow.inputs) {
      const value = form.get(INPUT + name);
      if (typeof value === "string" && value !== "") inputs.push([name, value]);
      if (!(value instanceof File) || value.name === "") continue;
      const isTaken = inputs.some(([, other]) => other === value.name);
      const fileName = isTaken ? `${name}-${value.name}` : value.name;
      inputs.push([name, fileName]);
      attachments.push({ name: fileName, base64: await base64Of(value) });
    }
    const [content, workspace] = ["content", "workspace"].map((field) => form.get(field) || undefined);
    const body = { inputs: Object.fromEntries(inputs), attachments, content, workspace };
    const run = await call<Run>("POST", path`/api/workflows/${workflow.name}/execute`, body, {
      "Idempotency-Key": key,
    });
    go(runLink(run.id));
  }

  const message = (
    <label class="field">
      <span>{words.message}</span>
      <textarea name="content" rows={1} />
    </label>
  );
  return (
    <Dialog title={words.runNamed(workflow.name)} confirm={words.start} onConfirm={start} onClose={onClose}>
      {workflow.description && <p class="muted clamp">{workflow.description}</p>}
      {workflow.missing.map((lack) => (
        <pre key={lack} class="note warn">
          {lack}
        </pre>
      ))}
      {workflow.mode === "session" && message}
      {workflow.inputs.map((input) => (
        // biome-ignore lint/a11y/noLabelWithoutControl: Control is one.
        <label key={input.name} class="field">
          <span>
            {input.name} {!isNeeded(input) && <i>{words.optional}</i>}
          </span>
          <Control input={input} value={Object.hasOwn(given, input.name) ? given[input.name] : input.default} />
          <small>{[input.description, input.type === "list" && words.listHelp].filter(Boolean).join(" · ")}</small>
        </label>
      ))}
      <details class="more">
        <summary>{words.moreOptions}</summary>
        <div class="stack">
          <label class="field">
            <span>{words.workspace}</span>
            <input name="workspace" placeholder={workflow.workspace ?? workflow.name} spellcheck={false} />
            <small>{words.workspaceHelp}</small>
          </label>
          {workflow.mode !== "session" && message}
        </div>
      </details>
    </Dialog>
  );
}

const isNeeded = (input: Input): boolean => input.required && input.default === undefined;

function Control({ input, value }: { input: Input; value: unknown }) {
  const { type } = input;
  const shared = { name: INPUT + input.name, required: isNeeded(input) };
  const text = value === undefined || value === null ? "" : typeof value === "string" ? value : JSON.stringify(value);
  const [chosen, choose] = useState(text);
  const choices = type === "list" ? undefined : (input.enum ?? (type === "bool" ? [true, false] : undefined));
  if (choices) {
    return (
      <select {...shared} value={chosen} onChange={({ currentTarget }) => choose(currentTarget.value)}>
        {input.default === undefined && <option value="" />}
        {choices.map(String).map((choice) => (
          <option key={choice} value={choice}>
            {type === "bool" ? say()[choice === "true" ? "yes" : "no"] : choice}
          </option>
        ))}
      </select>
    );
  }
  if (type === "file") return <input {...shared} type="file" />;
  if (type === "path") return <input {...shared} defaultValue={text} spellcheck={false} />;
  if (type === "str" || type === "list") return <textarea {...shared} rows={1} defaultValue={text} />;
  return <input {...shared} type="number" step={type === "int" ? 1 : "any"} defaultValue={text} />;
}

function base64Of(file: File): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).split(";base64,")[1] ?? "");
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
}
