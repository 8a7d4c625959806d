import { Duplex } from "node:stream";

type Undici = Pick<typeof import("undici"), "Agent" | "Client" | "FormData" | "fetch" | "interceptors">;

let loading: Promise<Undici> | undefined;
let beforeTuning: (() => void) | undefined;

/**
 * Lets the client be tuned with a flag of V8's, which holds for the whole process and which a library must not touch.
 * `before` is called just ahead of that.
 */
export function tuneForOwnProcess(before: () => void = () => {}): void {
  beforeTuning = before;
}

/** The HTTP client, loaded when it is first needed. */
export function loadUndici(): Promise<Undici> {
  loading ??= load();
  return loading;
}

async function load(): Promise<Undici> {
  // The first copy of undici to load becomes the dispatcher of the global `fetch`. This makes that Node's own copy.
  void new Headers();
  const undici = await import("undici");
  if (beforeTuning) {
    beforeTuning();
    // V8 would optimize the HTTP parser after its first request, which takes longer than most commands do.
    (await import("node:v8")).setFlagsFromString("--wasm-tiering-budget=2000000000");
  }
  await compileParser(undici);
  return undici;
}

/**
 * undici waits for its parser between opening its first socket and listening to it. If that socket closes meanwhile,
 * the request hangs for ever. So the first request is one that is answered from memory.
 */
async function compileParser({ Client }: Undici): Promise<void> {
  const socket = new Duplex({
    read() {},
    write(_request, _encoding, done) {
      done();
      setImmediate(() => this.push("HTTP/1.1 204 No Content\r\n\r\n"));
    },
  });
  const client = new Client("http://localhost", { connect: (_target, done) => done(null, socket as never) });
  await client.request({ method: "GET", path: "/" });
  await client.destroy();
}
