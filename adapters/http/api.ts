import type { HttpBindings } from "@hono/node-server";
import { OpenAPIHono, z } from "@hono/zod-openapi";
import type { Context } from "hono";
import { refusalJson } from "../../src/operations/run-json.js";
import { parseJson } from "../../src/system/json.js";
import { jsonPieces } from "../../src/system/json-pieces.js";
import { messageOf } from "../../src/system/log.js";
import { isProblem, type Problem, problem, STATUSES } from "./problem.js";
import { problemSchema } from "./schemas.js";
import type { Site } from "./site.js";

export type Env = { Bindings: HttpBindings; Variables: { body: Buffer } };

interface Route<Path extends string, Query, Body, Reply> {
  method: "get" | "post" | "put" | "delete";
  /** Parameters are written `{name}`. One written `{name+}` may hold slashes. */
  path: Path;
  summary: string;
  query?: z.ZodObject & z.ZodType<Query>;
  body?: z.ZodType<Body>;
  /** The schema of a JSON reply, or the media type of another. */
  reply: Reply;
  status?: 201 | 202;
  /** What a 200 means and holds, when the usual status is another. */
  otherwise?: { description: string; reply: z.ZodType };
  /** It needs no token. */
  open?: true;
}

type Params<Path extends string> = Path extends `${string}{${infer Name}}${infer Rest}`
  ? Record<Name extends `${infer Bare}+` ? Bare : Name, string> & Params<Rest>
  : unknown;

interface Call<Path extends string, Query, Body> {
  params: Params<Path>;
  query: Query;
  body: Body;
  context: Context<Env>;
}

type Answer<Reply> = Problem | (Reply extends z.ZodType ? z.output<Reply> : Response);
type AnyRoute = Route<string, unknown, unknown, z.ZodType | string>;

/** Routes whose zod schemas check requests, type replies and make up the OpenAPI document. */
export class Api {
  readonly hono = new OpenAPIHono<Env>();

  constructor(readonly site: Site) {}

  route<Path extends string, Query, Body, Reply extends z.ZodType | string>(
    route: Route<Path, Query, Body, Reply>,
    handler: (call: Call<Path, Query, Body>) => Answer<Reply> | Promise<Answer<Reply>>,
  ): void {
    this.describe(route);
    const path = route.path.replace(/\{(\w+)(\+?)\}/g, (_, name, more) => `:${name}${more ? "{.+}" : ""}`);
    this.hono.on(route.method, path, async (context) => {
      const query = check(route.query, context.req.query(), "query");
      if (isProblem(query)) return this.refuse(context, query);
      const body = readJson(route.body, context.var.body);
      if (isProblem(body)) return this.refuse(context, body);
      const params = context.req.param() as Params<Path>;
      const answer = await handler({ params, query: query.value, body: body.value, context });
      if (answer instanceof Response) return answer;
      return isProblem(answer) ? this.refuse(context, answer) : this.json(context, answer, route.status ?? 200);
    });
  }

  /** Puts a route in the OpenAPI document. */
  describe({ method, path, summary, query, body, reply, status, otherwise, open }: AnyRoute): void {
    const json = (schema: z.ZodType) => ({ "application/json": { schema } });
    const names = path.match(/(?<=\{)\w+/g) ?? [];
    const content = typeof reply === "string" ? { [reply]: {} } : json(reply);
    this.hono.openAPIRegistry.registerPath({
      method,
      path: path.replace("+}", "}"),
      summary,
      ...(open && { security: [] }),
      request: {
        params: z.object(Object.fromEntries(names.map((name) => [name, z.string()]))),
        query,
        body: body && { content: json(body), required: !body.safeParse({}).success },
      },
      responses: {
        ...(otherwise && { 200: { description: otherwise.description, content: json(otherwise.reply) } }),
        [status ?? 200]: { description: "Success", content },
        "4XX": { description: "Refused. Nothing was changed", content: json(problemSchema) },
      },
    });
  }

  refuse(context: Context<Env>, refusal: Problem): Response {
    return this.json(context, refusalJson(refusal), STATUSES[refusal.refused]);
  }

  /** The editor and errors bring text that did not come through the operations, so secrets are blanked here too. */
  json(context: Context<Env>, value: unknown, status: 200 | 201 | 202 | (typeof STATUSES)[Problem["refused"]]) {
    const pieces = jsonPieces(this.site.app.operations.withoutSecrets(value));
    const [first, second] = [pieces.next(), pieces.next()];
    // Only a value with a long text has more pieces, and those are made as the client reads them.
    const body = second.done ? first.value : ReadableStream.from(inBytes([first.value, second.value], pieces));
    return context.body(body, status, { "Content-Type": "application/json" });
  }
}

/** The media type is not looked at, so a plain `curl -d` works. Other sites' forms are stopped by their Origin. */
function readJson<Value>(schema: z.ZodType<Value> | undefined, bytes: Buffer): Problem | { value: Value } {
  if (!schema || bytes.length === 0) return check(schema, {}, "body");
  let given: unknown;
  try {
    given = parseJson(new TextDecoder("utf-8", { fatal: true }).decode(bytes));
  } catch (error) {
    return problem("malformed", `The body is not JSON: ${messageOf(error)}`);
  }
  return check(schema, given, "body");
}

function check<Value>(schema: z.ZodType<Value> | undefined, given: unknown, part: string): Problem | { value: Value } {
  if (!schema) return { value: undefined as Value };
  const { data, error } = schema.safeParse(given);
  if (!error) return { value: data };
  const faults = error.issues.slice(0, 10).map(({ path, message }) => `${[part, ...path].join(".")}: ${message}`);
  return problem("malformed", `${faults.join("; ")}.`);
}

function* inBytes(...parts: Iterable<string>[]): Generator<Buffer> {
  for (const part of parts) for (const piece of part) yield Buffer.from(piece);
}
