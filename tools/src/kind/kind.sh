#!/bin/sh
# `npx kind`. By `exec` kind takes this process over, and with it the streams, the signals and the exit status.
set -eu
here=$(dirname "$(readlink -f "$0")")
kind=$("$here/../../../node_modules/.bin/tsx" --conditions=@stowage/source "$here/../cluster/locate-kind.ts" </dev/null)
exec "$kind" "$@"
