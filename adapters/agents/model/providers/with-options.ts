import type { CallOptions, Model } from "./provider-port.js";

/** A model whose every call has its options passed through a function first. */
export function withOptions(model: Model, prepare: (options: CallOptions) => CallOptions): Model {
  return {
    doGenerate: async (options) => model.doGenerate(prepare(options)),
    doStream: async (options) => model.doStream(prepare(options)),
  };
}
