import type { Argument, Arguments, Json } from "../../definition/plan.js";
import { asText, type Lookup, templateOf } from "../../definition/render.js";
import type { ArgumentProblem } from "../../definition/signature.js";
import { isHeaderName, isHeaderValue } from "../../system/http-header.js";
import { dataOf, jsonIn } from "../arguments.js";

const FORM_TYPE = "application/x-www-form-urlencoded";
const JSON_HINT = 'write it as json: { NAME: "{{input.x}}" }, which quotes each value';

const fieldsOf = (argument: Argument | undefined): Arguments =>
  argument && "fields" in argument ? argument.fields : {};

export function problemsWithContent({ headers, json, body }: Arguments): ArgumentProblem[] {
  const problems: ArgumentProblem[] = Object.keys(fieldsOf(headers))
    .filter((name) => !isHeaderName(name))
    .map((name) => ({ argument: "headers", problem: `"${name}" cannot be the name of a header` }));
  if (json && body) problems.push({ argument: "body", problem: 'a request has "json" or "body", and not both' });
  if (body && "list" in body)
    problems.push({ argument: "body", problem: '"body" is text or a form', hint: 'use "json"' });
  const [, type] = Object.entries(fieldsOf(headers)).find(([name]) => /^content-type$/i.test(name)) ?? [];
  const [start] = templateOf(body);
  const declaredType = asText(templateOf(type).join(""));
  if (body && "fields" in body && /multipart/i.test(declaredType)) {
    const hint = "remove the header, or send it from a script with curl -F";
    problems.push({ argument: "body", problem: 'a mapping in "body" is sent URL-encoded, and not as multipart', hint });
  }
  const isBodyJson = /json/i.test(declaredType) || (typeof start === "string" && /^\s*(\{\s*"|\[\s*[{"])/.test(start));
  if (body && "fields" in body && isBodyJson)
    problems.push({
      argument: "body",
      problem: 'a mapping in "body" is sent as a form, and not as JSON',
      hint: 'use "json"',
    });
  const argument = json ? "json" : isBodyJson ? "body" : undefined;
  if (argument && templateOf(json ?? body).length > 1)
    problems.push({ argument, problem: "a value with a quote in it would change this JSON", hint: JSON_HINT });
  return problems;
}

export function headersOf(written: Argument | undefined, lookup: Lookup): Headers {
  const headers = new Headers();
  for (const [name, value] of pairsOf(written, lookup)) {
    if (!isHeaderValue(value.trim()))
      throw new Error(
        `the header "${name}" would hold a line break or a character outside ASCII. Send that in the body`,
      );
    headers.append(name, value.trim());
  }
  return headers;
}

/** A mapping as names and texts. A list gives its name once for each element. */
export function pairsOf(written: Argument | undefined, lookup: Lookup): [string, string][] {
  return Object.entries(dataOf(written, lookup) ?? {}).flatMap(([name, value]: [string, Json]) =>
    (Array.isArray(value) ? value : [value]).flatMap((one): [string, string][] =>
      one === null ? [] : [[name, asText(one)]],
    ),
  );
}

/** The request's body, and the type that it has unless `declaredType` says otherwise. */
export function bodyOf(
  { json, body }: Arguments,
  declaredType: string,
  lookup: Lookup,
): { text: string; type: string } | undefined {
  if (json) {
    const data = dataOf(json, lookup);
    if (data === undefined) throw new Error('"json" refers to something that has no value');
    // A script's result is JSON already.
    const isEncoded = typeof data === "string" && typeof jsonIn(data) === "object";
    return { text: isEncoded ? data : JSON.stringify(data), type: "application/json" };
  }
  if (!body) return undefined;
  if ("fields" in body) return { text: String(new URLSearchParams(pairsOf(body, lookup))), type: FORM_TYPE };
  const template = templateOf(body);
  const encode = template.length === 1 ? String : encoderFor(declaredType);
  const text = template.map((part) => (typeof part === "string" ? part : encode(asText(lookup(part))))).join("");
  return { text, type: "text/plain; charset=utf-8" };
}

function encoderFor(type: string): (value: string) => string {
  if (type.toLowerCase().includes(FORM_TYPE)) return encodeURIComponent;
  if (/xml|html/i.test(type)) return (value) => value.replace(/[&<>"']/g, (sign) => `&#${sign.charCodeAt(0)};`);
  return /json/i.test(type) ? (value) => JSON.stringify(value).slice(1, -1) : String;
}
