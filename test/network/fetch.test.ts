import { execFile } from "node:child_process";
import net from "node:net";
import { text as readAll } from "node:stream/consumers";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { networkFetch, reasonOfFailure } from "../../src/network/fetch.js";
import { post } from "../../src/network/post.js";
import { proxyFor } from "../../src/network/proxies.js";
import { openSocket } from "../../src/network/sockets.js";
import { serve as serveAnswers } from "../capabilities/server.js";
import { closedPort, httpProxy, listen, serve, socksProxy } from "./proxy-server.js";

const echo = () =>
  serve(async (request, response) =>
    response.end(`${request.headers.host}${request.url} ${Buffer.concat(await request.toArray())}`.trim()),
  );
const text = (env, url, init = {}) => networkFetch(env)(url, init).then((response) => response.text(), reasonOfFailure);

test("each scheme has its variable, ALL_PROXY stands in for both, and lower case wins", () => {
  const chosen = (url, env) => proxyFor(new URL(url), env)?.variable;
  const env = { HTTP_PROXY: "a:1", HTTPS_PROXY: "b:1", ALL_PROXY: "socks5://c:1" };
  expect(["http", "https", "wss"].map((scheme) => chosen(`${scheme}://a.test`, env))).toEqual([
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "HTTPS_PROXY",
  ]);
  expect(chosen("https://a.test", { ...env, HTTPS_PROXY: " " })).toBe("ALL_PROXY");
  expect(chosen("https://a.test", { ...env, https_proxy: "d:1" })).toBe("https_proxy");
  expect(chosen("https://a.test", { HTTP_PROXY: "a:1" })).toBeUndefined();
});

test("loopback and what NO_PROXY names are reached directly", () => {
  const env = {
    ALL_PROXY: "p:1",
    NO_PROXY: "Corp.test, .lab.test *.x.test,one.test:8080,10.0.0.0/8,fd00::1,1.1.1.1/99",
  };
  const isDirect = (host) => proxyFor(new URL(`http://${host}`), env) === undefined;
  const direct = ["localhost", "a.localhost", "127.9.9.9", "[::1]", "corp.test", "a.corp.test", "lab.test", "a.x.test"];
  expect([...direct, "one.test:8080", "10.2.3.4", "[fd00::1]"].filter((host) => !isDirect(host))).toEqual([]);
  expect(["mycorp.test", "one.test", "11.0.0.1", "localhost.test", "1.1.1.1"].filter(isDirect)).toEqual([]);
  expect(proxyFor(new URL("http://a.test"), { ALL_PROXY: "p:1", no_proxy: "*" })).toBeUndefined();
});

test("a request goes through an HTTP proxy with its login, and a redirect to loopback does not", async () => {
  const port = await echo();
  const moved = await serve((_, response) => response.writeHead(302, { location: `http://127.0.0.1:${port}/` }).end());
  const proxy = await httpProxy({ "a.test": port, "moved.test": moved }, "me:p#ss");
  const env = { HTTP_PROXY: `http://me:p%23ss@${proxy.address}` };
  expect(await text(env, "http://a.test/x?y", { method: "POST", body: "hi" })).toBe("a.test/x?y hi");
  expect(await text(env, new Request("http://a.test/", { method: "PUT", body: "whole" }))).toBe("a.test/ whole");
  expect(await text(env, "http://moved.test/")).toBe(`127.0.0.1:${port}/`);
  expect(proxy.asked).toEqual(["POST http://a.test/x?y", "PUT http://a.test/", "GET http://moved.test/"]);
});

test("a post keeps its body through a proxy and a redirect, and its headers stay at the first origin", async () => {
  const port = await serve(async (request, response) =>
    response.end(`${request.headers.authorization} ${request.headers["x-mark"]} ${await request.toArray()}`),
  );
  const moved = await serve((_, response) => response.writeHead(307, { location: "http://a.test/new" }).end());
  const proxy = await httpProxy({ "a.test": port, "moved.test": moved }, "me:pass");
  const answerOf = async (url) => {
    const sent = { headers: { authorization: "key", "x-mark": "kept" }, body: "hi" };
    return readAll((await post(url, sent, { HTTP_PROXY: `http://me:pass@${proxy.address}` })).body);
  };
  expect(await answerOf("http://a.test/")).toBe("key kept hi");
  expect(await answerOf("http://moved.test/")).toBe("undefined undefined hi");
  expect(proxy.asked).toEqual(["POST http://a.test/", "POST http://moved.test/", "POST http://a.test/new"]);
  expect(await answerOf("http://you:p%23ss@a.test/")).toBe(`Basic ${btoa("you:p#ss")} kept hi`);
});

test("a SOCKS proxy resolves the name", async () => {
  const proxy = await socksProxy({ "a.test": await echo() });
  expect(await text({ ALL_PROXY: `socks5://${proxy.address}` }, "http://a.test/x")).toBe("a.test/x");
  expect(await text({ ALL_PROXY: `socks5://${proxy.address}` }, "http://b.test/")).toContain(
    "did not connect to b.test:80 (NotAllowed)",
  );
});

test("a wrong proxy is named with its variable and its fix, and without its password", async () => {
  const [locked, open, socks] = [await httpProxy({}, "me:right"), await httpProxy({}), await socksProxy({})];
  const cases = [
    [
      `http://me:hunter2@127.0.0.1:${await closedPort()}`,
      /from ALL_PROXY, cannot be reached \(ECONNREFUSED\). Start it/,
    ],
    [`http://me:hunter2@${locked.address}`, /refused the user name or password. Write ALL_PROXY as/],
    [locked.address, /wants a user name and password/],
    [open.address, /did not connect to a.test:443 \(403 Forbidden\).*NO_PROXY/],
    [`https://${open.address}`, /begin ALL_PROXY with http:/],
    [socks.address, /did not answer as a proxy does.*socks5:/],
    [`socks5://${open.address}`, /did not answer as a proxy does.*http:/],
    ["ftp://me:hunter2@127.0.0.1", /ALL_PROXY is not the address of a proxy/],
  ];
  for (const [proxy, expected] of cases) {
    const said = await text({ ALL_PROXY: proxy }, "https://a.test/");
    expect(said).toMatch(expected);
    expect(said).not.toContain("hunter2");
  }
  expect(await text({ HTTP_PROXY: locked.address }, "http://a.test/")).toContain("wants a user name and password");
});

test("a dropped GET is sent again, and a dropped POST is not", async () => {
  let requests = 0;
  const port = await serve((request, response) => (++requests % 2 ? request.socket.destroy() : response.end("second")));
  expect(await text({}, `http://127.0.0.1:${port}`)).toBe("second");
  expect(await text({}, `http://127.0.0.1:${port}`, { method: "POST", body: "x" })).toBe("the connection was dropped");
  expect(requests).toBe(3);
});

test("a socket goes to the given addresses, and not to the name", async () => {
  const port = await echo();
  const socket = await openSocket(new URL(`http://localhost.:${port}`), undefined, [
    { address: "127.0.0.1", family: 4 },
  ]);
  expect(socket.remotePort).toBe(port);
  socket.destroy();
});

test("a process's first connection fails at once when it is closed on accept, and the global fetch stays Node's", async () => {
  const port = await listen(net.createServer((socket) => socket.destroy()));
  const script = `
    const { networkFetch, reasonOfFailure } = await import("./src/network/fetch.ts");
    console.log(await networkFetch({})("http://127.0.0.1:${port}", { method: "POST", body: "x" }).catch(reasonOfFailure));
    const { Agent, getGlobalDispatcher } = await import("undici");
    console.log(getGlobalDispatcher() instanceof Agent);`;
  const { stdout } = await promisify(execFile)(process.execPath, ["--import=tsx", "--input-type=module", "-e", script]);
  expect(stdout).toBe("the connection was dropped\nfalse\n");
});

test("a login in an address is sent as Basic", async () => {
  const { url, requests } = await serveAnswers();
  await networkFetch({})(url.replace("//", "//me:p%40ss100%@"), { headers: { "x-other": "kept" } });
  expect(requests[0].headers).toMatchObject({ authorization: `Basic ${btoa("me:p@ss100%")}`, "x-other": "kept" });
});
