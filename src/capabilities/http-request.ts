import type { Arguments, Input } from "../definition/plan.js";
import { asText, type Lookup, nameOf, referencesIn, templateOf } from "../definition/render.js";
import { secretsOf } from "../definition/secrets.js";
import type { ArgumentProblem } from "../definition/signature.js";
import { suggest } from "../definition/suggest.js";
import { readSecrets } from "../steps/secrets.js";
import { resolveInside, shownPath } from "../system/workspace-path.js";
import { writeInside } from "../workspace/writing.js";
import { jsonIn, mustBeMapping, mustBeWritten, requiredText } from "./arguments.js";
import type { BuiltIn } from "./built-in.js";
import { addressOf, mayBeAuthors, problemsWithUrl } from "./request/address.js";
import { bodyOf, headersOf, pairsOf, problemsWithContent } from "./request/content.js";

const METHODS = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"];
const LIMIT_MEBIBYTES = { result: 16, file: 50 };
const SECRET_HOST = "a secret goes only to a host that the workflow names";

export const httpRequest: BuiltIn = {
  required: ["url"],
  optional: ["method", "headers", "query", "json", "body", "saveTo"],
  paths: ["saveTo"],
  takesSecrets: true,
  problemsWith,
  outputs: { status: { type: "integer" }, json: {} },
  isIdempotent: (written) => onlyReads(methodOf(written)),

  async run(call) {
    const { written, step, run, context, services } = call;
    const secrets = readSecrets(secretsOf(step), services.config);
    const lookup: Lookup = (reference) =>
      reference.root === "secret" ? secrets[reference.path[0] ?? ""] : call.lookup(reference);
    const { url, trustedOrigin } = addressOf(templateOf(written.url), call, lookup);
    if (!trustedOrigin && Object.keys(secrets).length > 0)
      throw new Error(`${SECRET_HOST}, and ${url.host} came from a value`);
    // Appended as text, so that the author's own parameters keep their spelling, which a signature may cover.
    const query = pairsOf(written.query, lookup).map((pair) => pair.map(encodeURIComponent).join("="));
    if (query.length > 0) url.search = [url.search, ...query].filter(Boolean).join("&");
    const headers = headersOf(written.headers, lookup);
    const body = bodyOf(written, headers.get("content-type") ?? "", lookup);
    if (body && !headers.has("content-type")) headers.set("content-type", body.type);
    const saveTo = written.saveTo && requiredText(call, "saveTo");
    // A path out of bounds is refused before the request has had its effect.
    if (saveTo) resolveInside(run, saveTo, "write");

    const { send } = await import("./request/send.js");
    const limitMebibytes = saveTo ? LIMIT_MEBIBYTES.file : LIMIT_MEBIBYTES.result;
    const request = { url, trustedOrigin, method: methodOf(written), headers, body: body?.text, limitMebibytes };
    const { response, bytes } = await send({ ...request, signal: context.signal }, call);
    const { status } = response;
    if (saveTo) {
      writeInside(run, saveTo, bytes);
      return { result: shownPath(run.workspace, saveTo), exact: true, outputs: { status, json: null } };
    }
    const result = await textOf(response, bytes);
    return { result, exact: true, outputs: { status, json: jsonIn(result) ?? null } };
  },
};

const onlyReads = (method: string): boolean => method === "GET" || method === "HEAD";

function methodOf({ method, json, body }: Arguments): string {
  if (method && "literal" in method) return asText(method.literal).trim().toUpperCase();
  return json || body ? "POST" : "GET";
}

async function textOf(response: Response, bytes: Buffer): Promise<string> {
  const { charsetOf, decodeText } = await import("../network/response-body.js");
  const charset = charsetOf(response) ?? "utf-8";
  try {
    return decodeText(bytes, charset);
  } catch {
    throw new Error(`the request succeeded, but its answer is not ${charset} text. Add "saveTo", to keep it as a file`);
  }
}

function problemsWith(written: Arguments, inputs: Input[]): ArgumentProblem[] {
  const url = templateOf(written.url);
  const method = methodOf(written);
  const problems = [
    ...(written.url ? problemsWithUrl(url, inputs) : []),
    ...mustBeWritten("method", written.method),
    ...mustBeMapping("headers", written.headers),
    ...mustBeMapping("query", written.query),
    ...problemsWithContent(written),
  ];
  if (!METHODS.includes(method))
    problems.push({ argument: "method", problem: `"${method}" is not a method`, hint: suggest(method, METHODS) });
  if (onlyReads(method) && (written.json || written.body))
    problems.push({ argument: "method", problem: `a ${method} request has no body`, hint: 'use POST, or "query"' });
  const holdsSecret = (part: unknown): boolean => referencesIn(part).some(({ root }) => root === "secret");
  const [start] = url;
  if (holdsSecret(written) && typeof start === "object" && !mayBeAuthors(start, inputs)) {
    const problem = `${SECRET_HOST}, and ${nameOf(start)} could be any`;
    problems.push({ argument: "url", problem, hint: "write the host out, or put it in config" });
  }
  if (holdsSecret(written.saveTo)) problems.push({ argument: "saveTo", problem: "a file's name cannot hold a secret" });
  return problems;
}
