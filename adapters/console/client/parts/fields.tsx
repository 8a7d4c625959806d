import { useLayoutEffect, useRef } from "preact/hooks";
import { ApiError, type Gate } from "../api.js";
import { say } from "../preferences.js";

/** A workflow's input, what an ask asks for, or what a gate lets a person edit. */
export type Field = NonNullable<Gate["asks"]>[number];
/** By name, the fields that have been changed. Options that may be chosen together are a list. */
type Typed = Record<string, string | string[]>;

const MAX_FILE_BYTES = 25 * 1024 * 1024;
/** A file field's name in its form, which keeps it apart from the form's own. */
const fileField = (name: string): string => `file:${name}`;

const asText = (value: unknown): string =>
  value === undefined || value === null ? "" : typeof value === "string" ? value : JSON.stringify(value);
const isSeveral = ({ type, options }: Field): boolean => type === "list" && options !== undefined;

function startingValue(field: Field): string | string[] {
  const value: unknown = field.default;
  if (isSeveral(field)) return Array.isArray(value) ? value.map(asText) : [];
  // One a line, unless that would change what an item is. One item alone would be split at its commas.
  const isPlain = (item: unknown): boolean => typeof item === "string" && /^[^\s,[][^\n,]*$/.test(item);
  return Array.isArray(value) && value.every(isPlain) ? value.join("\n") : asText(value);
}

interface Props {
  fields: Field[];
  typed: Typed;
  onType(typed: Typed): void;
  takesFocus?: boolean;
}

export function Fields({ fields, typed, onType, takesFocus }: Props) {
  const words = say();
  const all = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (takesFocus) all.current?.querySelector<HTMLElement>("input, select, textarea")?.focus();
  }, []);
  return (
    <div class="stack" ref={all}>
      {fields.map((field) => {
        const { name, type, description } = field;
        const starting = startingValue(field);
        function change(value: string | string[]): void {
          const { [name]: _, ...others } = typed;
          onType(asText(value) === asText(starting) ? others : { ...others, [name]: value });
        }
        const value = (Object.hasOwn(typed, name) ? typed[name] : undefined) ?? starting;
        const help = [
          description,
          type === "list" && !field.options && words.listHelp,
          type === "file" && starting && words.keepsFile(String(starting)),
        ];
        const Group = isSeveral(field) ? "fieldset" : "label";
        return (
          <Group key={name} class="field" aria-label={isSeveral(field) ? name : undefined}>
            <span>
              {name} {!field.required && <i>{words.optional}</i>}
            </span>
            <Control field={field} value={value} onChange={change} />
            <small>{help.filter(Boolean).join(" · ")}</small>
          </Group>
        );
      })}
    </div>
  );
}

interface ControlProps {
  field: Field;
  value: string | string[];
  onChange(value: string | string[]): void;
}

function Control({ field, value, onChange }: ControlProps) {
  const { name, type, required } = field;
  const options = (field.options ?? (type === "bool" ? [true, false] : undefined))?.map(asText);
  if (Array.isArray(value)) {
    const toggled = (option: string) => options?.filter((one) => value.includes(one) !== (one === option)) ?? [];
    return options?.map((option) => (
      <label key={option} class="option">
        <input type="checkbox" checked={value.includes(option)} onChange={() => onChange(toggled(option))} />
        <span>{option}</span>
      </label>
    ));
  }
  if (type === "file") return <input type="file" name={fileField(name)} required={required && !field.default} />;
  const onInput = ({ currentTarget }: { currentTarget: { value: string } }) => onChange(currentTarget.value);
  const shared = { required, value, onInput };
  if (options) {
    return (
      <select {...shared}>
        {field.default === undefined && <option value="" />}
        {options.map((option) => (
          <option key={option} value={option}>
            {type === "bool" ? say()[option === "true" ? "yes" : "no"] : option}
          </option>
        ))}
      </select>
    );
  }
  if (type === "path" || type === "repo") return <input {...shared} spellcheck={false} />;
  if (type === "int" || type === "float") return <input {...shared} type="number" step={type === "int" ? 1 : "any"} />;
  return <textarea {...shared} rows={1} />;
}

export interface Filled {
  values: Record<string, string | string[] | null>;
  attachments?: { name: string; base64: string }[];
}

/** What was changed, as it was typed. The engine converts it, fills in the rest, and names what it cannot read. */
export async function readFields(fields: Field[], typed: Typed, form: FormData): Promise<Filled> {
  const values = new Map<string, string | string[]>();
  const attachments: Filled["attachments"] = [];
  for (const { name } of fields) {
    const value = Object.hasOwn(typed, name) ? typed[name] : undefined;
    if (value !== undefined) values.set(name, value);
    const file = form.get(fileField(name));
    if (!(file instanceof File) || file.name === "") continue;
    if (file.size > MAX_FILE_BYTES) throw new ApiError({ refused: "large-file", message: say().largeFile(file.name) });
    const fileName = attachments.some((other) => other.name === file.name) ? `${name}-${file.name}` : file.name;
    values.set(name, fileName);
    attachments.push({ name: fileName, base64: await base64Of(file) });
  }
  return { values: Object.fromEntries(values), attachments: attachments.length > 0 ? attachments : undefined };
}

function base64Of(file: File): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).split(";base64,")[1] ?? "");
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
}
