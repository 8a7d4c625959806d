// Names come from a table and everything is sent to a proxy on loopback, so no other host can be reached.
import { isIP } from "node:net";
import { expect, test } from "vitest";
import { isPublic, publicFetch } from "../../src/network/public-fetch.js";
import { httpProxy, serve } from "./proxy-server.js";

const PUBLIC = "93.184.216.34";

async function site(names = {}) {
  const seen = [];
  const port = await serve((request, response) => {
    seen.push(request);
    const { searchParams, pathname } = new URL(request.url, "http://a.test");
    const location = pathname === "/loop" ? "/loop" : searchParams.get("to");
    if (location) response.writeHead(Number(searchParams.get("status") ?? 302), { location });
    response.end(`${request.method} ${request.headers.host}`);
  });
  const proxy = await httpProxy({ [PUBLIC]: port });
  const table = { "a.test": [PUBLIC], "b.test": [PUBLIC], ...names };
  const resolve = async (host) => (table[host] ?? []).map((address) => ({ address, family: isIP(address) }));
  const get = async (url, init = {}, trustedOrigin = undefined) =>
    (await publicFetch(url, init, { env: { ALL_PROXY: proxy.address }, resolve, trustedOrigin })).text();
  return { get, seen, port, asked: proxy.asked };
}

test("only addresses that are handed out on the internet are public", () => {
  const v4 = [
    "127.0.0.1",
    "10.0.0.1",
    "172.16.0.1",
    "192.168.0.1",
    "169.254.0.1",
    "100.64.0.1",
    "0.0.0.0",
    "224.0.0.1",
  ];
  const v6 = ["::1", "fe80::1", "fc00::1", "::ffff:10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::"];
  expect([...v4, ...v6, PUBLIC, "2606:2800::1"].filter(isPublic)).toEqual([PUBLIC, "2606:2800::1"]);
});

test("a proxy is asked for the address that was checked, never for the name", async () => {
  const { get, asked } = await site();
  expect(await get("http://a.test/")).toBe("GET a.test");
  await expect(get("http://intranet.test/")).rejects.toThrow("intranet.test was not found. Behind a proxy");
  expect(asked).toEqual([`CONNECT ${PUBLIC}:80`]);
});

test("a private address is refused however it is spelled, also beside a public one or after a redirect", async () => {
  const { get, seen, port } = await site({ "both.test": [PUBLIC, "127.0.0.1"] });
  for (const host of ["127.1", "2130706433", "0x7f.0.0.1", "[::ffff:7f00:1]", "a.test@127.0.0.1", "both.test"]) {
    await expect(get(`http://${host}:${port}/`)).rejects.toThrow("not a public address");
  }
  await expect(get("data:text/plain,hi")).rejects.toThrow("Only http and https");
  expect(seen).toEqual([]);
  await expect(get(`http://a.test/?to=http://127.0.0.1:${port}/`)).rejects.toThrow("not a public address");
  expect(seen).toHaveLength(1);
  await expect(get("http://a.test/loop")).rejects.toThrow("more than 5 redirects");
});

test("the origin that an author wrote may be private, and what it redirects to may not", async () => {
  const [{ get, port }, other] = [await site(), await site()];
  const origin = `http://127.0.0.1:${port}`;
  expect(await get(`${origin}/?to=/next`, {}, origin)).toBe(`GET 127.0.0.1:${port}`);
  await expect(get(`${origin}/?to=http://127.0.0.1:${other.port}/`, {}, origin)).rejects.toThrow("not a public");
});

test("keys and bodies do not follow a redirect to another origin", async () => {
  const { get, seen } = await site();
  const post = { method: "POST", body: "x", headers: { "x-api-key": "secret" } };
  expect(await get("http://a.test/?status=307&to=/next", post)).toBe("POST a.test");
  expect(await get("http://a.test/?to=http://b.test/", post)).toBe("GET b.test");
  expect(seen.map(({ headers }) => headers["x-api-key"])).toEqual(["secret", "secret", "secret", undefined]);
  await expect(get("http://a.test/?status=307&to=http://b.test/", post)).rejects.toThrow("not sent the body");
});

test("a POST that is sent on to https fails, as it was not carried out", async () => {
  const { get } = await site();
  await expect(get("http://a.test/?to=https://a.test/", { method: "POST", body: "x" })).rejects.toThrow("has moved");
});
