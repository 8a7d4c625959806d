import { dirname, relative, resolve } from "node:path";
import { isInside } from "../system/workspace-path.js";
import type { Database } from "./database.js";
import { type FindSecrets, type ReadBlob, StoredJson } from "./stored-json.js";

export interface RowOptions {
  /** The real path of the home's `workspaces/`. Without it, paths are stored as they are. */
  workspaceRoot?(): string;
  secrets?(): readonly string[];
  findSecrets?: FindSecrets;
}

/** How values and paths are written in rows. */
export class RowCodec extends StoredJson {
  constructor(
    private readonly database: Pick<Database, "all">,
    private readonly options: RowOptions,
  ) {
    super(options.secrets ?? (() => []), options.findSecrets);
  }

  /** Reads each of a run's blobs once, however many of its rows hold that text. */
  blobsOf(run: string): ReadBlob {
    const read = new Map<string, Promise<Uint8Array | undefined>>();
    return (hash) => {
      const bytes = read.get(hash) ?? this.blob(run, hash);
      read.set(hash, bytes);
      return bytes;
    };
  }

  async blob(run: string, hash: string): Promise<Uint8Array | undefined> {
    const text = "SELECT bytes FROM blobs WHERE run = ? AND hash = ?";
    const [row] = await this.database.all<{ bytes: Uint8Array }>(text, run, hash);
    return row && this.unsealFile(row.bytes);
  }

  /** A folder in the home is stored relative to it, so that a home that is copied or moved works in its own. */
  storedPath(workspace: string): string {
    const root = this.options.workspaceRoot?.();
    return root !== undefined && isInside(dirname(root), workspace) ? relative(root, workspace) || "." : workspace;
  }

  realPath(stored: string): string {
    const root = this.options.workspaceRoot?.();
    return root === undefined ? stored : resolve(root, stored);
  }
}
