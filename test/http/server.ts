import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv2020 } from "ajv/dist/2020.js";
import { request } from "undici";
import { expect, onTestFinished } from "vitest";
import { serveHttp } from "../../adapters/http/index.js";
import { openApp } from "../support/app.js";

export const script = (id, run, more = {}) => ({ id, kind: "script", run, ...more });
export const gate = (more = {}) => ({ id: "review", kind: "gate", title: "Go on?", ...more });

/** A draft that takes feedback, a gate on it, and a last step. */
export const REVIEWED = [
  script("draft", 'echo "Draft $WF_STEP_REVIEW_FEEDBACK" > draft.md'),
  gate({ summaryFrom: "draft.md", reviseTo: "draft" }),
  script("finish", "echo shipped"),
];

/** A served app on a free port. `config` adds to its `cuegate.yaml`, and the other options are `openApp`'s. */
export async function openServer(files = {}, { config = {}, consoleFolder = undefined, ...options } = {}) {
  const app = await openApp({ "cuegate.yaml": { ...config, http: { port: 0, ...config.http } }, ...files }, options);
  const server = await serveHttp(app, consoleFolder);
  onTestFinished(() => server.close());
  const { home, http } = app.config;
  const token = http.token ?? readFileSync(join(home, "http-token"), "utf8").trim();
  return { app, server, home, token, url: server.url, ...clientOf(server.url, token) };
}

/** Every JSON reply that a test gets through this is also checked against the server's own OpenAPI document. */
export function clientOf(url, token) {
  async function raw(method, path, body = undefined, headers = {}) {
    const isBytes = typeof body === "string" || body instanceof Uint8Array || body?.pipe;
    const reply = await request(url, {
      path,
      method,
      body: isBytes ? body : JSON.stringify(body),
      headers: { authorization: `Bearer ${token}`, ...headers },
    });
    const bytes = Buffer.from(await reply.body.arrayBuffer());
    const isJson = reply.headers["content-type"] === "application/json" && bytes.length > 0;
    const text = bytes.toString();
    return {
      status: reply.statusCode,
      headers: reply.headers,
      bytes,
      text,
      body: isJson ? JSON.parse(text) : undefined,
    };
  }
  async function send(method, path, body = undefined, headers = {}) {
    const reply = await raw(method, path, body, headers);
    contract ??= raw("GET", "/openapi.json").then(({ body }) => contractOf(body));
    if (reply.body !== undefined) (await contract)(method, path, reply);
    return reply;
  }
  const get = async (path) => (await send("GET", path)).body;
  const post = (path, body = undefined, headers = {}) => send("POST", path, body, headers);
  async function reach(id, status, round = undefined) {
    await expect.poll(() => get(`/api/runs/${id}`)).toMatchObject({ status, ...(round && { gates: [{ round }] }) });
    return get(`/api/runs/${id}`);
  }
  /** Starts a run, and gives it once it has the status. */
  async function run(name, status = "done", body = {}) {
    const reply = await post(`/api/workflows/${name}/execute`, body);
    expect(reply.status, reply.text).toBe(202);
    return reach(reply.body.id, status);
  }
  /** Every route in the document, with its parameters filled in from `values`. */
  async function routes(values) {
    const { paths } = await get("/openapi.json");
    return Object.entries(paths).flatMap(([template, methods]) =>
      Object.entries(methods).map(([method, operation]) => ({
        method: method.toUpperCase(),
        template,
        path: template.replace(/\{(\w+)\}/g, (_, name) => values[name]),
        isOpen: operation.security?.length === 0,
        isStream: "text/event-stream" in (operation.responses[200]?.content ?? {}),
      })),
    );
  }
  /** The events of a stream so far. `ended` resolves when the server closes it. */
  async function listen(path, credentials = { authorization: `Bearer ${token}` }) {
    const { body, headers } = await request(url + path, { headers: credentials });
    expect(headers["content-type"]).toBe("text/event-stream");
    let text = "";
    body.setEncoding("utf8").on("data", (chunk) => (text += chunk));
    const ended = new Promise((resolve) => body.on("close", resolve).on("error", resolve));
    onTestFinished(() => void body.destroy());
    const events = () =>
      [...text.matchAll(/^event: (.+)\ndata: (.*)\n(?:id: .*\n)?\n/gm)].map(([, event, data]) => ({
        event,
        data: JSON.parse(data),
      }));
    return { events, ended, close: () => body.destroy() };
  }
  return { send, get, post, reach, run, routes, listen };
}

let contract: Promise<ReturnType<typeof contractOf>> | undefined;

function contractOf(document) {
  const ajv = new Ajv2020({ strict: false }).addSchema(document, "api");
  const templates = Object.keys(document.paths);
  return (method, path, { status, body }) => {
    const template = templates.find((one) => new RegExp(`^${one.replace(/\{\w+\}/g, "[^/?]+")}(\\?|$)`).test(path));
    const responses = document.paths[template]?.[method.toLowerCase()]?.responses;
    if (template === "/openapi.json" || (!responses && status < 400)) return;
    const parts = [
      "paths",
      template,
      method.toLowerCase(),
      "responses",
      status,
      "content",
      "application/json",
      "schema",
    ];
    const pointer = parts.map((part) => encodeURIComponent(String(part).replaceAll("/", "~1"))).join("/");
    const validate = ajv.getSchema(status < 400 ? `api#/${pointer}` : "api#/components/schemas/Problem");
    expect(validate, `${method} ${template} documents ${status}`).toBeDefined();
    validate(body);
    expect(validate.errors, `${method} ${path}`).toBeNull();
  };
}
