# Puts llama.cpp's server on the PATH, for the tests of the openai provider. Sourced by .ci/run.

if ! command -v llama-server >/dev/null; then
  llama_home="${XDG_CACHE_HOME:-$HOME/.cache}/surety-ci/llama.cpp"

  if [ ! -e "$llama_home/on-path/llama-server" ]; then
    rm -rf "$llama_home"
    micromamba create --quiet --yes --prefix "$llama_home" \
      --override-channels --channel conda-forge llama.cpp

    # Only the server goes on the PATH: the environment also has its own curl and openssl.
    mkdir -p "$llama_home/on-path"
    ln -s "$llama_home/bin/llama-server" "$llama_home/on-path/llama-server"
  fi

  export PATH="$llama_home/on-path:$PATH"
fi
