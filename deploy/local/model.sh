# shellcheck shell=bash disable=SC2154 # base.sh sets $cache
# SmolLM2 1.7B at 4 bits on a private Ollama, which picks its code for this CPU when it starts and
# holds answers to a JSON schema.

model_name=smollm2:1.7b
model_source=HuggingFaceTB/SmolLM2-1.7B-Instruct
model_store=$cache/models

model_is_installed() { [[ -f $model_store/installed ]]; }

provide_ollama() {
  has ollama || from_conda ollama 'ollama=*=cpu*' ||
    fail "a local model needs Ollama: install it or micromamba, or set OPENAI_API_KEY to use a hosted model"
}

# start_model FOLDER: afterwards FOLDER holds the file url.
start_model() {
  local folder=$1 address
  address=127.0.0.1:$(free_port)
  mkdir -p "$folder" "$model_store"
  echo "http://$address" >"$folder/url"
  # Ollama unloads an idle model, and with it the prompt that a CPU takes a minute to read.
  start_server "$folder" env HOME="$folder" OLLAMA_HOST="$address" OLLAMA_MODELS="$model_store" \
    OLLAMA_NO_CLOUD=1 OLLAMA_KEEP_ALIVE=-1 OLLAMA_NUM_PARALLEL=1 ollama serve
  await_server "$folder" curl -fs "http://$address/api/version"
  model_is_installed || import_model "$address"
}

import_model() {
  local weights=$cache/weights file progress=--no-progress-meter
  [[ -t 2 ]] && progress=--progress-bar
  mkdir -p "$weights"
  say "Downloading $model_source"
  for file in config.json tokenizer.json tokenizer_config.json special_tokens_map.json model.safetensors; do
    [[ -f $weights/$file ]] && continue
    curl -fL "$progress" --retry 3 --continue-at - -o "$weights/$file.part" \
      "${HF_ENDPOINT:-https://huggingface.co}/$model_source/resolve/main/$file" </dev/null ||
      fail "could not download $file; run this again to resume"
    mv "$weights/$file.part" "$weights/$file"
  done
  cat >"$weights/Modelfile" <<'MODELFILE'
FROM .
PARAMETER num_ctx 8192
PARAMETER stop <|im_end|>
TEMPLATE """{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
MODELFILE
  say "Reducing the model to 4 bits (a few minutes)"
  OLLAMA_HOST=$1 logged "$cache/model.log" \
    ollama create "$model_name" --quantize q4_K_M --file "$weights/Modelfile"
  touch "$model_store/installed"
  rm -r "$weights"
  remove_unused_blobs
}

# An import leaves 6 GB behind, which Ollama does not clear at once.
remove_unused_blobs() {
  local blob
  for blob in "$model_store"/blobs/sha256-*; do
    grep -rq "${blob##*-}" "$model_store/manifests" || rm "$blob"
  done
}
