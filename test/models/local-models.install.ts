import { join } from "node:path";
import { execa } from "execa";
import { cached, installFromConda } from "../support/isolated.js";
import { convertWhisper } from "./whisper-weights.js";

const CHAT_FILES = ["generation_config.json", "special_tokens_map.json", "tokenizer.json", "tokenizer_config.json"];
const SPEECH_FILES = ["preprocessor_config.json", "vocab.json"];

/** Gives the three servers' programs, the chat model's folder and the speech model's file. */
export default async function installLocalModels() {
  const [[ollama, llamaCpp, whisperCpp], chatModel, speechModel] = await Promise.all([
    installServers(),
    download("HuggingFaceTB/SmolLM2-135M-Instruct", CHAT_FILES),
    download("openai/whisper-tiny", SPEECH_FILES, (folder) => convertWhisper(folder, join(folder, "ggml.bin"))),
  ]);
  return {
    ollama: join(ollama, "ollama"),
    llamaServer: join(llamaCpp, "llama-server"),
    llamaQuantize: join(llamaCpp, "llama-quantize"),
    whisperServer: join(whisperCpp, "whisper-server"),
    whisperCommand: join(whisperCpp, "whisper-cli"),
    chatModel,
    speechModel: join(speechModel, "ggml.bin"),
  };
}

/** One after another, as they share micromamba's cache, and apart, as each has its own copy of ggml. */
async function installServers() {
  return [
    await installFromConda("ollama", ["ollama=0.24.0=cpu*"]),
    await installFromConda("llama-cpp", ["llama.cpp=9222=cpu*"]),
    await installFromConda("whisper-cpp", ["whisper.cpp=1.8.3=h*"]),
  ];
}

function download(repository, more, convert = () => {}) {
  const files = ["config.json", "model.safetensors", ...more];
  return cached(repository.split("/")[1], files, async (folder) => {
    const from = `${process.env.HF_ENDPOINT ?? "https://huggingface.co"}/${repository}/resolve/main`;
    await Promise.all(
      files.map((file) => execa("curl", ["-fsSL", "--retry", "3", "-o", join(folder, file), `${from}/${file}`])),
    );
    convert(folder);
  });
}
