// Loaded into a bot with --require. On SIGUSR2 its wall clock moves to the real time plus the milliseconds in the
// home's `clock` file. Timers keep their pace, as they do when a system's clock is set.
const { readFileSync } = require("node:fs");

const RealDate = Date;
let offset = 0;
const now = () => RealDate.now() + offset;

globalThis.Date = new Proxy(RealDate, {
  construct: (target, parts, kind) => Reflect.construct(target, parts.length > 0 ? parts : [now()], kind),
  get: (target, name) => (name === "now" ? now : target[name]),
});

process.on("SIGUSR2", () => {
  offset = Number(readFileSync(`${process.env.HOME}/clock`, "utf8"));
  console.log(`clock shifted by ${offset};`);
});
