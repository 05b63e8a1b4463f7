# The oldest Node that the package allows, and each later line, for the tests in .ci/installed.
node_homes=()
for version in 20.19 22 24; do
  node_home="${XDG_CACHE_HOME:-$HOME/.cache}/surety-ci/node-$version"
  if [ ! -x "$node_home/bin/node" ]; then
    rm -rf "$node_home"
    micromamba create --quiet --yes --prefix "$node_home" \
      --override-channels --channel conda-forge "nodejs=$version"
  fi
  node_homes+=("$node_home")
done
export NODE_HOMES="${node_homes[*]}"
