// Names are resolved from a table and requests go to undici's mock with connections disabled, so no socket is opened.
import { isIP } from "node:net";
import { MockAgent } from "undici";
import { expect, test } from "vitest";
import { fetchTool } from "../../adapters/agents/model/fetch-tool.js";

const PUBLIC = "93.184.216.34";

function toolWith(names, pages = {}) {
  const pinned = [];
  const network = {
    resolve: async (host) => (names[host] ?? []).map((address) => ({ address, family: isIP(address) })),
    pin(addresses) {
      pinned.push(addresses.map(({ address }) => address));
      const mock = new MockAgent();
      mock.disableNetConnect();
      for (const [url, [status, body, headers]] of Object.entries(pages)) {
        mock
          .get(new URL(url).origin)
          .intercept({ path: new URL(url).pathname })
          .reply(status, body, { headers });
      }
      return Object.assign(mock, { destroy: () => mock.close() });
    },
  };
  const tool = fetchTool(new AbortController().signal, network);
  return { pinned, get: async (url) => tool.run({ url }) };
}

test("a public page comes back as text with its links, from the addresses that were checked", async () => {
  const html = '<style>p{}</style><p>Fish &amp; chips <a href="/more">here</a></p><script>x()</script>';
  const { get, pinned } = toolWith(
    { "a.test": [PUBLIC] },
    { "https://a.test/": [200, html, { "content-type": "text/html" }] },
  );
  expect(await get("https://a.test/")).toBe("HTTP 200\n\nFish & chips (/more) here");
  expect(pinned).toEqual([[PUBLIC]]);
});

test("a name is refused if any of its addresses is not public", async () => {
  const inner = [
    "127.0.0.1",
    "10.0.0.1",
    "172.16.0.1",
    "192.168.0.1",
    "169.254.0.1",
    "100.64.0.1",
    "0.0.0.0",
    "224.0.0.1",
  ];
  for (const address of [...inner, "::1", "fe80::1", "fc00::1", "::ffff:10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::"]) {
    const { get, pinned } = toolWith({ "a.test": [PUBLIC, address] });
    await expect(get("http://a.test/")).rejects.toThrow("not a public address");
    expect(pinned).toEqual([]);
  }
});

test("an inner address is refused however it is spelled, and so is any other scheme", async () => {
  const { get, pinned } = toolWith({});
  for (const host of [
    "127.1",
    "2130706433",
    "0x7f.0.0.1",
    "[::1]",
    "[::ffff:7f00:1]",
    "a.test@10.0.0.1",
    "unknown.test",
  ]) {
    await expect(get(`http://${host}/`)).rejects.toThrow("not a public address");
  }
  await expect(get("data:text/plain,hi")).rejects.toThrow("Only http and https");
  expect(pinned).toEqual([]);
});

test("each redirect is checked, and they do not go on for ever", async () => {
  const { get, pinned } = toolWith(
    { "a.test": [PUBLIC], "inner.test": ["10.0.0.1"] },
    {
      "http://a.test/in": [302, "", { location: "http://inner.test/" }],
      "http://a.test/loop": [302, "", { location: "/loop" }],
    },
  );
  await expect(get("http://a.test/in")).rejects.toThrow("inner.test is not a public address");
  await expect(get("http://a.test/loop")).rejects.toThrow("more than 5 redirects");
  expect(new Set(pinned.flat())).toEqual(new Set([PUBLIC]));
});

test("a long page is clipped, bytes are not shown, and an unknown charset is read as UTF-8", async () => {
  const pages = {
    "http://a.test/long": [200, "a".repeat(40_000), {}],
    "http://a.test/zip": [200, "PK", { "content-type": "application/zip" }],
    "http://a.test/odd": [200, "周", { "content-type": "text/plain; charset=utf8mb4" }],
  };
  const { get } = toolWith({ "a.test": [PUBLIC] }, pages);
  expect(await get("http://a.test/long")).toContain("[10000 more characters are not shown]");
  expect(await get("http://a.test/zip")).toContain("application/zip, not text");
  expect(await get("http://a.test/odd")).toBe("HTTP 200\n\n周");
});
