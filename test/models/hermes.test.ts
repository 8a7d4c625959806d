import { join } from "node:path";
import { assertIsolated } from "../support/isolated.js";
import { toolCall } from "../support/model.js";
import { testAcpAgent } from "../system/agents-scenarios.js";
import { DUMMY_KEY, NO_CLOUD_LOOKUPS } from "../system/agents-setups.js";
import installHermes from "./hermes.install.js";

assertIsolated();

const hermes = {
  // It asks only about commands that it thinks dangerous, which is why it is refused without a sandbox.
  runsCommandsUnasked: true,
  // It takes no MCP server over HTTP, which is how ours are offered.
  lacksOurTools: true,
  write: (path, content) => toolCall("write_file", { path, content }),
  shell: (command) => toolCall("terminal", { command }),
  configure: (environment, url) => ({
    acp: [join(environment, "bin/hermes"), "acp"],
    env: NO_CLOUD_LOOKUPS,
    files: {
      ".hermes/config.yaml": {
        model: {
          provider: "custom",
          default: "mock",
          base_url: `${url}/v1`,
          api_key: DUMMY_KEY,
          context_length: 128_000,
        },
        // Each of these would download a program.
        security: { tirith_enabled: false, allow_lazy_installs: false },
      },
    },
  }),
};

testAcpAgent(hermes, await installHermes());
