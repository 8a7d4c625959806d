import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { countOf } from "../format.js";
import { say } from "../preferences.js";
import { go, here, param } from "../route.js";
import type { Loaded } from "../use-data.js";
import { Icon } from "./icon.js";
import { ProblemNote } from "./problem.js";

interface PageProps {
  title: string;
  badge?: ComponentChildren;
  about?: ComponentChildren;
  actions?: ComponentChildren;
  children: ComponentChildren;
}

export function Page({ title, badge, about, actions, children }: PageProps) {
  useEffect(() => {
    document.title = `${title} · Cuegate`;
  }, [title]);
  return (
    <>
      <header class="page-head">
        <div>
          <div class="row">
            <h1>{title}</h1>
            {badge}
          </div>
          {about && <p class="meta">{about}</p>}
        </div>
        <div class="row actions">{actions}</div>
      </header>
      {children}
    </>
  );
}

export const Empty = ({ children }: { children: ComponentChildren }) => <p class="empty">{children}</p>;

/** Draws what was fetched, or else why it is not there. */
export function Await<Value>({ on, children }: { on: Loaded<Value>; children(data: Value): ComponentChildren }) {
  if (on.problem) return <ProblemNote problem={on.problem} />;
  return on.data === undefined ? <p class="empty loading">{say().loading}</p> : children(on.data);
}

/** The `/` key leads to it. */
export function SearchBox({ label, value, onInput }: { label: string; value: string; onInput(text: string): void }) {
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => {
    const jump = (event: KeyboardEvent): void => {
      if (event.key !== "/" || (event.target as Element).closest("input, textarea, select, dialog")) return;
      event.preventDefault();
      input.current?.focus();
    };
    addEventListener("keydown", jump);
    return () => removeEventListener("keydown", jump);
  }, []);
  return (
    <label class="search">
      <Icon name="search" />
      <input
        ref={input}
        type="search"
        aria-label={label}
        placeholder={label}
        value={value}
        onInput={({ currentTarget }) => onInput(currentTarget.value)}
      />
      <kbd>/</kbd>
    </label>
  );
}

const TYPING_PAUSE_MS = 200;

/** A search box whose text is in the address, as `query`. A new search drops the parameters in `resets`. */
export function QueryBox({ label, resets }: { label: string; resets: string[] }) {
  const query = param("query") ?? "";
  const [typed, setTyped] = useState(query);
  useEffect(() => setTyped((text) => (text.trim() === query ? text : query)), [query]);
  useEffect(() => {
    if (typed.trim() === query) return;
    const dropped = Object.fromEntries(resets.map((name) => [name, undefined]));
    const timer = setTimeout(() => go(here({ ...dropped, query: typed.trim() }), "replace"), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [typed]);
  return <SearchBox label={label} value={typed} onInput={setTyped} />;
}

interface PagerProps {
  offset: number;
  size: number;
  total: number;
  onTurn(offset: number): void;
}

export function Pager({ offset, size, total, onTurn }: PagerProps) {
  if (offset === 0 && total <= size) return null;
  const [first, last] = [offset + 1, offset + size].map((one) => countOf(Math.min(one, total)));
  return (
    <div class="row pager">
      <span class="muted">{`${first}–${last} / ${countOf(total)}`}</span>
      <button type="button" disabled={offset === 0} onClick={() => onTurn(Math.max(0, offset - size))}>
        {say().previous}
      </button>
      <button type="button" disabled={offset + size >= total} onClick={() => onTurn(offset + size)}>
        {say().next}
      </button>
    </div>
  );
}

interface FilterProps {
  label: string;
  /** The words for "no filter". */
  any: string;
  options: [value: string, label: string][];
  value: string | undefined;
  onChange(value: string | undefined): void;
}

export function Filter({ label, any, options, value = "", onChange }: FilterProps) {
  const isListed = value === "" || options.some(([one]) => one === value);
  return (
    <select
      aria-label={label}
      value={value}
      onChange={({ currentTarget }) => onChange(currentTarget.value || undefined)}
    >
      <option value="">{any}</option>
      {!isListed && <option value={value}>{value}</option>}
      {options.map(([one, text]) => (
        <option key={one} value={one}>
          {text}
        </option>
      ))}
    </select>
  );
}

export function Section({ title, children }: { title: string; children: ComponentChildren }) {
  return (
    <section class="section">
      <h3>{title}</h3>
      {children}
    </section>
  );
}

/** Names and values. A row without a value is left out. */
export function Facts({ rows }: { rows: [name: string, value: ComponentChildren][] }) {
  return (
    <dl class="facts">
      {rows
        .filter(([, value]) => value !== undefined && value !== false)
        .map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}
