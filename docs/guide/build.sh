set -eu
# The banner lets bundled CommonJS modules require Node's own.
npx esbuild src/main.ts --bundle --platform=node --format=esm --outfile=dist/main.mjs \
  --banner:js="import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);"
mkdir -p chart/generated
node dist/main.mjs crds > chart/generated/crds.yaml
node dist/main.mjs rbac --leader-elect --leader-election-namespace=lease-namespace > chart/generated/roles.yaml
helm dependency update chart
