#!/usr/bin/env bash
# Installs the package as users would, from a tarball and from git, and asks a real model.
set -euo pipefail
project=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

tarball=$scratch/$(npm pack --silent --ignore-scripts --pack-destination "$scratch")

for source in "$tarball" "git+file://$project"; do
  folder=$(mktemp -d -p "$scratch")
  cd "$folder"
  echo '{ "private": true }' > package.json
  npm install --no-audit --no-fund --loglevel=error "$source"

  cat > city.json <<'JSON'
{ "type": "object", "properties": { "city": { "type": "string" } }, "required": ["city"] }
JSON
  answer=$(npx --no surety ask "The Louvre is in Paris. In which city is the Louvre?" \
    --schema city.json --model local/smollm2-135m < /dev/null)
  node -e 'assert.match(JSON.parse(process.argv[1]).city, /Paris/)' "$answer"
  echo "Installed from $source ($(du -sm node_modules | cut -f1) MB): $answer"
done
