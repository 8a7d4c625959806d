import { Refusal } from "./refusal.js";
import { checkCommand } from "./rules.js";
import type { World } from "./world.js";

const MAX_COMMANDS = 100;
const CREATIONS_PER_DAY = 200;
const COMMANDS = "/applications/{application_id}/commands";

/** The application's global commands. */
export function commandRoutes(world: World, onListing: () => void) {
  const { commands, limits } = world;
  let creations = 0;

  /** Discord's copy has fields of its own, and none that is false or an empty list. */
  function store(command) {
    checkCommand(command);
    const isBlank = (value) => value === false || (Array.isArray(value) && value.length === 0);
    const copy = JSON.parse(JSON.stringify(command, (_, value) => (isBlank(value) ? undefined : value)));
    const own = { application_id: world.me.id, version: world.newId(), default_member_permissions: null, nsfw: false };
    commands.set(command.id, { type: 1, ...copy, ...own });
    return commands.get(command.id);
  }

  /** A command of a name that exists replaces it. */
  function upsert(command) {
    const id = [...commands.values()].find(({ name }) => name === command.name)?.id;
    const deserved = true;
    if (!id && commands.size >= MAX_COMMANDS) throw new Refusal(400, 30032, "Too many commands", { deserved });
    if (!id && ++creations > CREATIONS_PER_DAY) throw new Refusal(400, 30034, "Too many creations", { deserved });
    return store({ ...command, id: id ?? world.newId() });
  }

  function commandOf(id: string) {
    if (!commands.has(id)) throw new Refusal(404, 10063, "Unknown application command");
    return commands.get(id);
  }

  return {
    upsert,
    routes: {
      [`GET ${COMMANDS}`]() {
        onListing();
        return [...commands.values()];
      },
      [`POST ${COMMANDS}`](request) {
        request.setHeaders(limits.take("command"));
        return upsert(request.body);
      },
      [`PUT ${COMMANDS}`]({ body }) {
        for (const { id, name } of commands.values()) if (!body.some((one) => one.name === name)) commands.delete(id);
        return body.map(upsert);
      },
      [`PATCH ${COMMANDS}/{command_id}`]: ({ body }, _application, id) => store({ ...commandOf(id), ...body }),
      [`DELETE ${COMMANDS}/{command_id}`]: (_request, _application, id) => void commands.delete(commandOf(id).id),
    },
  };
}
