/** An event may have 1 MiB. */
const RECORDS_IN_AN_EVENT = 5000;
const CARRIER = { name: "carrier", required: true };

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

/** The numbers of the orders that a text names, in its order. */
export const ordersIn = (text) => Array.from(text.matchAll(/Order (\d+) for Zoë & 王芳/g), ([, id]) => Number(id));

/**
 * For each feature: its `workflow`, the `acts` that someone does at the run's stops, and what its result must hold,
 * which is the `orders` by number and the words in `says`. The files are in its workspace, and are served at `url`.
 */
export function featuresOf(records, url) {
  const orders = records.map(({ id }) => id);
  const text = cat("text", "orders.md");
  const list = cat("list", "orders.json", { outputs: { orders: "list" } });
  const review = { id: "review", kind: "gate", title: "Go on?", summaryFrom: "{{steps.text.result}}" };
  const nameIt = cat("name", "-", { stdin: "{{item.title}}" });
  const total = records.reduce((sum, { amount }) => sum + (amount > 10 ? amount : 0), 0);
  const bytes = Buffer.byteLength(filesOf(records)["orders.md"]);
  const emitted = records.slice(0, RECORDS_IN_AN_EVENT);
  const approve = { type: "approve" };
  return {
    "A script's output as the result": { workflow: { steps: [text] }, orders },
    "Typed outputs and an expression": {
      workflow: {
        steps: [
          list,
          call("sum", "evaluate_condition", {
            expression: `$sum({{steps.list.orders}}[amount > 10].amount) = ${total}`,
          }),
        ],
        result: "The sum holds: {{steps.sum.holds}}",
      },
      says: "The sum holds: true",
    },
    "A map with a switch for each record": {
      workflow: {
        steps: [
          list,
          {
            id: "each",
            kind: "map",
            over: "{{steps.list.orders}}",
            do: [{ id: "route", kind: "switch", on: "{{item.amount}}", cases: { 0: [nameIt] }, default: [] }],
          },
        ],
      },
      orders: orders.filter((id) => records[id].amount === 0),
    },
    "A child workflow that is given the text": {
      workflow: {
        steps: [text, { id: "child", kind: "workflow", call: "child", with: { text: "{{steps.text.result}}" } }],
      },
      says: `${bytes} bytes`,
    },
    "An agent that is given the text": {
      workflow: { steps: [text, { id: "sum", kind: "agent", prompt: "Sum up {{steps.text.result}}" }] },
      says: `I read ${records.length} orders`,
    },
    "A gate that shows the text, approved": { workflow: { steps: [text, review] }, acts: [approve], orders },
    "A gate that shows the text, revised and approved": {
      workflow: {
        steps: [cat("text", "- orders.md", { stdin: "{{steps.review.feedback}}\n" }), { ...review, reviseTo: "text" }],
      },
      acts: [{ type: "revise", feedback: "Mind the dates" }, approve],
      orders,
      says: "Mind the dates",
    },
    "An ask that shows the text, answered": {
      workflow: {
        steps: [
          text,
          { id: "ask", kind: "ask", title: "Who ships?", summary: "{{steps.text.result}}", fields: [CARRIER] },
        ],
        result: "Shipped by {{steps.ask.carrier}}",
      },
      acts: [{ type: "answer", values: { carrier: "Night Mail" } }],
      says: "Shipped by Night Mail",
    },
    "A wait for an event that brings the records": {
      workflow: { steps: [{ id: "wait", kind: "wait", event: "orders.in" }], result: "{{steps.wait.payload.orders}}" },
      acts: [{ type: "emit", name: "orders.in", payload: { orders: emitted } }],
      orders: emitted.map(({ id }) => id),
    },
    "A failed run, resumed": {
      workflow: {
        steps: [
          // This step fails if it is run again, and the next one fails on its first try.
          { ...text, run: 'mkdir "$CUEGATE_RUN" && cat orders.md' },
          { id: "flaky", kind: "script", run: '! mkdir "$CUEGATE_RUN/tried" && cat', stdin: "{{steps.text.result}}" },
        ],
      },
      acts: [{ type: "resume" }],
      orders,
    },
    "`http_request`": { workflow: { steps: [call("get", "http_request", { url: `${url}/orders.json` })] }, orders },
    "`read_feed` and `filter_new`": {
      workflow: {
        steps: [
          call("feed", "read_feed", { url: `${url}/orders.xml` }),
          call("new", "filter_new", { items: "{{steps.feed.items}}", key: "link", limit: 1 }),
        ],
        result: "{{steps.new.count}} new of {{steps.feed.count}} items",
      },
      says: `1 new of ${records.length} items`,
    },
    "`read_document`": { workflow: { steps: [call("read", "read_document", { path: "orders.csv" })] }, orders },
    "Filing a document, and a search": {
      workflow: {
        steps: [
          call("file", "ingest_to_collection", { collection: "orders", path: "orders.csv" }),
          call("find", "search_collection", { collection: "orders", query: "order 2" }),
        ],
      },
      says: "Order 2 for Zoë",
    },
  };
}

export const CHILD = {
  inputs: ["text"],
  steps: [{ id: "count", kind: "script", run: 'echo "$(wc -c) bytes"', stdin: "{{input.text}}" }],
};
