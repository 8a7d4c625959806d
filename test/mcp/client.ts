import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { CreateMessageRequestSchema, ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { cleanEnv } from "../support/home.js";

/** The official client on `cuegate mcp`. With `person` it offers elicitation, and that function answers each form. With `model` it offers sampling. */
export async function connectMcp(
  command,
  home,
  { person, env, model, name = "test-host", node = process.execPath } = {},
) {
  const client = new Client(
    { name, version: "1" },
    { capabilities: { ...(person && { elicitation: {} }), ...(model && { sampling: {} }) } },
  );
  if (model)
    client.setRequestHandler(CreateMessageRequestSchema, ({ params }) => ({
      role: "assistant",
      model: "test",
      content: { type: "text", text: model(params) },
    }));
  const forms = [];
  const errors = [];
  if (person) {
    client.setRequestHandler(ElicitRequestSchema, ({ params }, { signal }) => {
      forms.push({ ...params, signal });
      return person(params, forms.length);
    });
  }
  client.onerror = (error) => errors.push(error);
  const options = { command: node, args: [command, "mcp"], env: cleanEnv(home, env), cwd: home };
  await client.connect(new StdioClientTransport({ ...options, stderr: "ignore" }));
  const raw = (name, args) => client.callTool({ name: `cuegate_${name}`, arguments: args });
  return {
    client,
    forms,
    errors,
    async call(name, args) {
      const { isError, content, structuredContent } = await raw(name, args);
      if (isError) throw new Error(content[0].text);
      return structuredContent ?? content[0].text;
    },
    async mistake(name, args) {
      const { isError, content } = await raw(name, args);
      if (!isError) throw new Error(`cuegate_${name} accepted ${JSON.stringify(args)}`);
      return content[0].text;
    },
  };
}

/** The code that someone who has read a gate to its end knows. */
export const codeIn = (text) => text.match(/enter the code (\d+)\.\s*$/)?.[1];
