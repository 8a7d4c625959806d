import { z } from "@hono/zod-openapi";
import type { ScheduleView } from "../../../src/operations/schedules.js";
import type { Api } from "../api.js";
import { isProblem } from "../problem.js";
import { scheduleSchema } from "../report-schemas.js";

const shown = (schedule: ScheduleView): z.output<typeof scheduleSchema> => scheduleSchema.parse(schedule);

export function scheduleRoutes(api: Api): void {
  const { operator } = api.site;
  api.route(
    {
      method: "get",
      path: "/api/schedules",
      summary: "The schedules and reminders that people have made",
      reply: z.array(scheduleSchema),
    },
    async () => (await operator.schedules("all")).map(shown),
  );
  api.route(
    {
      method: "delete",
      path: "/api/schedules/{id}",
      summary: "Remove a schedule or a reminder",
      reply: scheduleSchema,
    },
    async ({ params }) => {
      const removed = await operator.unschedule(params.id);
      return isProblem(removed) ? removed : shown(removed as ScheduleView);
    },
  );
}
