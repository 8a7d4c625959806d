import { isDeepStrictEqual } from "node:util";
import { flatten, type Input, type Reference, type Template } from "../../definition/plan.js";
import { asText, type Lookup, nameOf, referencesIn } from "../../definition/render.js";
import type { ArgumentProblem } from "../../definition/signature.js";
import type { Call } from "../built-in.js";

/** Text that has not yet come to the end of its host. */
const BEFORE_PATH = /^(?:[a-z]*:?\/{0,2})[^/?#]*$/i;
const SCHEME = /^\s*https?:\/\//i;
const HOST_HINT = "write the host out, or put it in config; a value may be the whole URL, or come after a /";

export interface Address {
  url: URL;
  /** Set when the author chose the host, which may then be a private one, and be sent secrets. */
  trustedOrigin?: string;
}

/** What is wrong with a URL as it is written, as far as that can be known without its values. */
export function problemsWithUrl(template: Template, inputs: Input[]): ArgumentProblem[] {
  const [first] = template;
  if (typeof first === "object") return [];
  if (!SCHEME.test(first ?? "")) return [{ argument: "url", problem: "a URL begins with https:// or http://" }];
  let text = "";
  for (const part of template) {
    if (typeof part === "object" && BEFORE_PATH.test(text) && !mayBeAuthors(part, inputs))
      return [{ argument: "url", problem: `${nameOf(part)} would choose the host`, hint: HOST_HINT }];
    text += typeof part === "string" ? part : "x";
  }
  const isMalformed = template.length === 1 && !URL.canParse(text);
  return isMalformed ? [{ argument: "url", problem: "this is not a URL" }] : [];
}

/** At load: whether a reference could turn out to be `isAuthors`. */
export function mayBeAuthors({ root, path: [name] }: Reference, inputs: Input[]): boolean {
  if (root !== "input") return root === "config" || root === "secret" || root === "item";
  const input = inputs.find((one) => one.name === name);
  return input?.enum !== undefined || input?.default !== undefined;
}

/** Whether the author or the operator wrote what a reference gives, so that nobody who starts a run has chosen it. */
function isAuthors(reference: Reference, call: Call): boolean {
  const { plan, step, lookup } = call;
  const { root, path } = reference;
  if (root === "input") {
    const input = plan.inputs.find(({ name }) => name === path[0]);
    const value = lookup({ root, path: path.slice(0, 1) });
    return (
      isDeepStrictEqual(value, input?.default) ||
      [value].flat().every((one) => input?.enum?.some((member) => member === one))
    );
  }
  if (root !== "item") return root === "config" || root === "secret";
  const map = flatten([...plan.steps, ...plan.onFailure]).findLast(
    (one) => one.kind === "map" && flatten(one.do).some(({ id }) => id === step.id),
  );
  // Anyone may have named a file.
  if (map?.kind !== "map" || call.item?.file) return false;
  return referencesIn(map.over).every((source) => source.root !== "item" && isAuthors(source, call));
}

/** Fills in a URL so that each value stays within its own place: the whole address, one segment, or one parameter. */
export function addressOf(template: Template, call: Call, lookup: Lookup = call.lookup): Address {
  let text = "";
  let isTrusted = true;
  for (const [index, part] of template.entries()) {
    if (typeof part === "string") {
      text += part;
      continue;
    }
    const value = asText(lookup(part));
    const rest = template
      .slice(index + 1)
      .map((one) => (typeof one === "string" ? one : asText(lookup(one)) && "x"))
      .join("");
    if (index === 0) {
      isTrusted = isAuthors(part, call);
      if (!SCHEME.test(value))
        throw new Error(`${nameOf(part)} is ${value ? "not a URL that begins with https:// or http://" : "empty"}`);
      // A URL's parser drops line breaks, and would make one address of a list of them.
      if (/[\r\n]/.test(value.trim())) throw new Error(`${nameOf(part)} has several lines, and a URL has one`);
      text = rest.startsWith("/") ? value.trim().replace(/\/$/, "") : value.trim();
    } else if (BEFORE_PATH.test(text)) {
      if (!isAuthors(part, call)) throw new Error(`${nameOf(part)} would choose the host: ${HOST_HINT}`);
      if (value === "") throw new Error(`${nameOf(part)} is empty, and the URL's host depends on it`);
      const isLogin = /^[^/?#]*@/.test(rest);
      text += isLogin ? encodeURIComponent(value) : value;
    } else if (/[?#]/.test(text)) text += encodeURIComponent(value);
    else text += pathPiece(part, value, text, rest);
  }
  if (!URL.canParse(text)) throw new Error('"url" is not a URL once its values are filled in');
  const url = new URL(text);
  return { url, trustedOrigin: isTrusted ? url.origin : undefined };
}

function pathPiece(reference: Reference, value: string, before: string, after: string): string {
  // A constant may be several segments, such as a repository's owner and name.
  const piece =
    reference.root === "config" ? value.split("/").map(encodeURIComponent).join("/") : encodeURIComponent(value);
  const segment = before.slice(before.lastIndexOf("/") + 1) + piece + after.replace(/[/?#].*/s, "");
  // `/items/` is not one item, and no way of spelling `..` keeps it from going up.
  if (/^\.{0,2}$/.test(segment))
    throw new Error(`${nameOf(reference)} is ${value ? `"${value}"` : "empty"}, which would make the URL another path`);
  return piece;
}
