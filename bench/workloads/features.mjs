const call = (id, name, args, more) => ({ id, kind: "capability", call: name, with: args, ...more });
const cat = (id, file, more) => ({ id, kind: "script", run: `cat ${file}`, ...more });

export const recordsOf = (count) =>
  Array.from({ length: count }, (_, at) => ({
    id: at,
    title: `Order ${at} for Zoë & 王芳 <urgent>`,
    link: `https://shop.example/orders/${at}?ref=a_b`,
    amount: (at * 37) % 1000,
  }));

export function filesOf(records) {
  const entries = records.map(
    ({ title, link }) => `<item><title><![CDATA[${title}]]></title><link>${link}</link></item>`,
  );
  return {
    "orders.json": JSON.stringify({ orders: records }),
    "orders.csv": ["id,title,link,amount", ...records.map((record) => Object.values(record).join())].join("\n"),
    "orders.md": records.map(({ title, link }) => `- **${title}**, [see it](${link})`).join("\n"),
    "orders.xml": `<rss version="2.0"><channel><title>Orders</title>${entries.join("")}</channel></rss>`,
  };
}

/** The steps of a workflow for each feature. The files are in its workspace, and are served at `url`. */
export function featuresOf(url) {
  const text = cat("text", "orders.md");
  const list = cat("list", "orders.json", { outputs: { orders: "list" } });
  return {
    "A script's output as the result": [text],
    "Typed outputs and an expression": [
      list,
      call("sum", "evaluate_condition", { expression: "$sum({{steps.list.orders}}[amount > 10].amount) > 0" }),
    ],
    "A map with a switch for each record": [
      list,
      {
        id: "each",
        kind: "map",
        over: "{{steps.list.orders}}",
        do: [{ id: "route", kind: "switch", on: "{{item.amount}}", cases: { 0: [] }, default: [] }],
      },
    ],
    "A child workflow that is given the text": [
      text,
      { id: "child", kind: "workflow", call: "child", with: { text: "{{steps.text.result}}" } },
    ],
    "An agent that is given the text": [text, { id: "sum", kind: "agent", prompt: "Sum up {{steps.text.result}}" }],
    "A gate that shows the text, approved": [
      text,
      { id: "review", kind: "gate", title: "Go on?", summaryFrom: "{{steps.text.result}}" },
    ],
    "`http_request`": [call("get", "http_request", { url: `${url}/orders.json` })],
    "`read_feed` and `filter_new`": [
      call("feed", "read_feed", { url: `${url}/orders.xml` }),
      call("new", "filter_new", { items: "{{steps.feed.items}}", key: "link", limit: 1 }),
    ],
    "`read_document`": [call("read", "read_document", { path: "orders.csv" })],
    "Filing a document, and a search": [
      call("file", "ingest_to_collection", { collection: "orders", path: "orders.csv" }),
      call("find", "search_collection", { collection: "orders", query: "order 2" }),
    ],
  };
}

export const CHILD = {
  inputs: ["text"],
  steps: [{ id: "count", kind: "script", run: "wc -c", stdin: "{{input.text}}" }],
};
