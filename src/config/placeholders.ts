/** A shorter value would turn up in ordinary text. One that mixes letters and digits is rarer, and may be shorter. */
const SHORTEST = { plain: 8, mixed: 6 };

/** The words of values that a server's manual tells people to write where it wants no key, and of templates. */
const FILLER_WORDS = new Set(
  `anything api apikey change changeit changeme cpp default disabled dummy empty example fake here key litellm llama
  llamacpp lm lmstudio local localai localhost me mysql necessary needed no nokey none not notneeded null ollama
  password placeholder postgres postgresql replace required sk studio todo token undefined unused used vllm your`.split(
    /\s+/,
  ),
);

/** Whether a value that stands where a key or password goes is none: `none`, `lm-studio`, `sk-no-key-required`. */
export function isPlaceholder(value: string): boolean {
  const isMixed = /\d/.test(value) && /\D/.test(value);
  if (value.length < (isMixed ? SHORTEST.mixed : SHORTEST.plain)) return true;
  const words = value.toLowerCase().split(/[-_ .<>]+/);
  return words.every((word) => FILLER_WORDS.has(word) || /^x*$/.test(word));
}
