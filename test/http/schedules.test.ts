import { expect, test } from "vitest";
import { cuegate, cuegateJson } from "../support/command.js";
import { openServer } from "./server.js";

test("the operator lists and removes people's schedules, over HTTP and by command", async () => {
  const { app, get, send } = await openServer({});
  const ann = app.operations.as({ user: { id: "irc:ann", name: "Ann" }, conversation: "irc:room", authorised: true });
  const remind = (text, cron) => ann.schedule({ timing: { cron }, zone: "UTC", said: cron, inputs: {}, text });
  const [tea, lunch] = [await remind("tea", "0 16 * * *"), await remind("lunch", "0 12 * * *")];
  expect(await get("/api/schedules")).toContainEqual(
    expect.objectContaining({ id: tea.id, text: "tea", owner: { id: "irc:ann", name: "Ann" }, next: tea.next }),
  );
  expect((await send("DELETE", `/api/schedules/${tea.id}`)).status).toBe(200);
  expect((await send("DELETE", `/api/schedules/${tea.id}`)).status).toBe(404);

  const { home } = app.config;
  expect((await cuegate(home, ["schedules"])).stdout).toMatch(
    /reminder: lunch +0 12 \* \* \* .* Ann \(irc:ann\) +irc:room/,
  );
  expect(await cuegateJson(home, ["unschedule", lunch.id])).toMatchObject({ text: "lunch" });
  expect((await cuegate(home, ["unschedule", lunch.id])).exitCode).toBe(2);
  expect(await get("/api/schedules")).toEqual([]);
});
