// whisper.cpp reads only its own file format, and its converter needs PyTorch. This writes that format from the
// published safetensors.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const MAGIC = 0x67676d6c;
const SIZES = [
  ...["vocab_size", "max_source_positions", "d_model", "encoder_attention_heads", "encoder_layers"],
  ...["max_target_positions", "d_model", "decoder_attention_heads", "decoder_layers", "num_mel_bins"],
];
const PROJECTIONS = { q: "query", k: "key", v: "value", out: "out" };
const RENAMES = [
  [/^model\./, ""],
  [".layers.", ".blocks."],
  ["self_attn", "attn"],
  ["encoder_attn", "cross_attn"],
  [/(q|k|v|out)_proj/, (_, letter) => PROJECTIONS[letter]],
  ["final_layer_norm", "mlp_ln"],
  ["encoder.layer_norm", "encoder.ln_post"],
  [/layer_norm/, "ln"],
  ["fc1", "mlp.0"],
  ["fc2", "mlp.2"],
  ["embed_positions.weight", "positional_embedding"],
  ["embed_tokens", "token_embedding"],
];

const integers = (...values) => Buffer.from(Int32Array.from(values).buffer);

export function convertWhisper(folder, target) {
  const json = (name) => JSON.parse(readFileSync(join(folder, name), "utf8"));
  const config = json("config.json");
  const filters = json("preprocessor_config.json").mel_filters;
  const isHalfPrecision = 1;
  const parts = [
    integers(MAGIC, ...SIZES.map((name) => config[name]), isHalfPrecision),
    integers(filters.length, filters[0].length),
    Buffer.from(Float32Array.from(filters.flat()).buffer),
    ...vocabulary(json("vocab.json")),
    ...tensors(readFileSync(join(folder, "model.safetensors"))),
  ];
  writeFileSync(target, Buffer.concat(parts));
}

/** In vocab.json a printable byte is its own character, and the others are numbered from U+0100. */
function vocabulary(ids) {
  const unprintable = [...Array(256).keys()].filter(
    (byte) => byte <= 32 || (byte >= 127 && byte <= 160) || byte === 173,
  );
  const tokens = Object.keys(ids)
    .sort((a, b) => ids[a] - ids[b])
    .map((token) =>
      Buffer.from([...token].map((letter) => unprintable[letter.charCodeAt(0) - 256] ?? letter.charCodeAt(0))),
    );
  return [integers(tokens.length), ...tokens.flatMap((bytes) => [integers(bytes.length), bytes])];
}

function tensors(file) {
  const start = 8 + Number(file.readBigUInt64LE(0));
  const index = Object.entries(JSON.parse(file.toString("utf8", 8, start)));
  return index
    .filter(([name]) => name.startsWith("model."))
    .flatMap(
      ([
        original,
        {
          shape,
          data_offsets: [from, to],
        },
      ]) => {
        const name = RENAMES.reduce((sofar, [pattern, replacement]) => sofar.replace(pattern, replacement), original);
        const dimensions = /conv\d\.bias/.test(name) ? [1, ...shape] : shape.toReversed();
        const data = file.subarray(start + from, start + to);
        const isHalf = shape.length > 1 && !name.includes("positional");
        return [
          integers(dimensions.length, name.length, Number(isHalf), ...dimensions),
          Buffer.from(name),
          isHalf ? halved(data) : data,
        ];
      },
    );
}

/** 32-bit floats as 16-bit ones, for which Node 20 has no array. No weight is large enough to overflow. */
function halved(floats) {
  const halves = new Uint16Array(floats.length / 4);
  for (let index = 0; index < halves.length; index++) {
    const value = floats.readFloatLE(index * 4);
    const exponent = Math.max(Math.floor(Math.log2(Math.abs(value))), -14);
    // The leading 1 of a normal number adds the last step to its exponent's field.
    const bits = ((exponent + 14) << 10) + Math.round(Math.abs(value) * 2 ** (10 - exponent));
    halves[index] = (value < 0 ? 0x8000 : 0) | bits;
  }
  return Buffer.from(halves.buffer);
}
