#!/usr/bin/env bash
# A bundle's `warpwise`. It unpacks the command into `bin` beside itself, once, and runs that.
set -euo pipefail
here=$(dirname "$0")
[ "$here/bin" -nt "$here/tests.tar.xz" ] || tar -xmJf "$here/tests.tar.xz" -C "$here" bin
exec "$here/bin/warpwise" "$@"
