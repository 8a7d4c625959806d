import { join } from "node:path";
import { execa } from "execa";
import { cached } from "../support/isolated.ts";
export function condaTools(name, packages) {
  return cached(name, packages, (folder) =>
    execa("micromamba", ["create", "-y", "-q", "-p", join(folder, "env"), "-c", "conda-forge", ...packages]),
  );
}
export function modelFiles(repository, files) {
  return cached(repository.split("/")[1].toLowerCase(), files, (folder) =>
    Promise.all(
      files.map((file) =>
        execa("curl", ["-fsSL", "-o", join(folder, file), `https://huggingface.co/${repository}/resolve/main/${file}`]),
      ),
    ),
  );
}
