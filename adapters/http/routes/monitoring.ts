import { z } from "@hono/zod-openapi";
import type { Api } from "../api.js";
import { HEALTH_PATH, HEALTHY } from "../health.js";
import type { Site } from "../site.js";

const PROMETHEUS_TEXT = "text/plain; version=0.0.4; charset=utf-8";

type Sample = [labels: Record<string, string | number>, value: number];

export function monitoringRoutes(api: Api): void {
  api.route(
    { method: "get", path: "/metrics", summary: "Prometheus metrics", reply: "text/plain" },
    async ({ context }) => context.body(await metrics(api.site), 200, { "Content-Type": PROMETHEUS_TEXT }),
  );
}

export function healthRoutes(api: Api): void {
  const reply = z.object({ status: z.literal("ok") });
  api.route(
    { method: "get", path: HEALTH_PATH, summary: "Whether the server is up", reply, open: true },
    () => HEALTHY,
  );
}

async function metrics({ operator, replies }: Site): Promise<string> {
  const workflows = await operator.workflows();
  const states = workflows.map(({ plan, enabled }) => (plan ? (enabled ? "enabled" : "disabled") : "broken"));
  const byState = ["enabled", "disabled", "broken"].map(
    (state): Sample => [{ state }, states.filter((one) => one === state).length],
  );
  const counts = await operator.admin.counts();
  const runs = counts.runs.map(({ count, ...labels }): Sample => [labels, count]);
  const undelivered = Object.entries(counts.undelivered).map(([status, count]): Sample => [{ status }, count]);
  const byCode = [...replies].map(([code, count]): Sample => [{ code }, count]);
  const { user, system } = process.cpuUsage();
  return [
    family("cuegate_workflows", "Workflows, by state.", byState),
    family("cuegate_runs", "Runs in the history, by workflow and status.", runs),
    family("cuegate_open_gates", "Gates that wait for a decision.", counts.openGates),
    family("cuegate_undelivered_messages", "Chat messages that have not been delivered.", undelivered),
    family("cuegate_http_responses_total", "HTTP replies, by status code.", byCode),
    family("process_cpu_seconds_total", "User and system processor time.", (user + system) / 1e6),
    family("process_resident_memory_bytes", "Resident memory.", process.memoryUsage.rss()),
    family("process_start_time_seconds", "When the process started.", Math.round(performance.timeOrigin / 1000)),
  ].join("");
}

function family(name: string, help: string, samples: Sample[] | number): string {
  const lines = (typeof samples === "number" ? [[{}, samples] satisfies Sample] : samples).map(([labels, value]) => {
    const pairs = Object.entries(labels).map(([label, text]) => `${label}="${escaped(String(text))}"`);
    return `${name}${pairs.length > 0 ? `{${pairs}}` : ""} ${value}\n`;
  });
  return `# HELP ${name} ${help}\n# TYPE ${name} ${name.endsWith("_total") ? "counter" : "gauge"}\n${lines.join("")}`;
}

const escaped = (text: string): string => text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n");
