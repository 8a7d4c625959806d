import { script } from "../../chat/stage.js";
import type { Rig } from "./rig.js";

/** A step that notes its process id, and runs until a file named `ID.go` appears. */
export const held = (id) =>
  script(id, `echo $$ >> "$HOME/${id}.pids"; until [ -e "$HOME/${id}.go" ]; do sleep 0.05; done; echo ${id} over`);
export const pidsOf = (rig: Rig, id) => rig.read(`${id}.pids`).split("\n").filter(Boolean).map(Number);
export const hasBegun = (rig: Rig, id) => rig.waitFor(() => pidsOf(rig, id)[0], `${id} to begin`);
