# shellcheck shell=bash
# Runs the programs. Sourced by ./dev.

# Starts a server on a free loopback port, sets SERVER_ADDRESS, and stops it when the script exits.
start_server() {
  local log=$ROOT/build/server.log
  : >"$log"
  "$ROOT/build/bin/gridfill-server" --listen=127.0.0.1:0 "$@" 2>"$log" &
  server_pid=$!
  trap 'kill "$server_pid" 2>/dev/null && wait "$server_pid"' EXIT
  until SERVER_ADDRESS=$(grep -o 'Serving on .*' "$log"); do
    kill -0 "$server_pid" 2>/dev/null || die "the server did not start: $(tail -n 1 "$log")"
    sleep 0.1
  done
  SERVER_ADDRESS=${SERVER_ADDRESS##* }
  sed 's/^[^]]*] /  /' "$log" >&2
}

# A plain BMP needs no tool: discs over a chequerboard, 480 by 320.
draw_picture() {
  local header='BM\x36\x08\x07\0\0\0\0\0\x36\0\0\0\x28\0\0\0\xe0\x01\0\0\x40\x01\0\0\x01\0\x18\0'
  {
    printf '%b' "$header"
    head -c 24 /dev/zero
    LC_ALL=C awk 'BEGIN {
      for (y = 0; y < 320; y++) for (x = 0; x < 480; x++) {
        b = g = r = (int(x / 20) + int(y / 20)) % 2 ? 235 : 60
        for (i = 0; i < 3; i++) if ((x - 110 - 130 * i) ^ 2 + (y - 160) ^ 2 < 3000) {
          b = i == 2 ? 240 : 50; g = i == 1 ? 190 : 70; r = i == 0 ? 240 : 40
        }
        printf "%c%c%c", b, g, r
      }
    }'
  } >"$1"
}

dev_demo() {
  local photo=$ROOT/build/demo.bmp result=$ROOT/build/demo-blurred.jpg
  if (($# > 0)); then
    photo=$(cd "$CALLER_DIR" && realpath -m -- "$1")
    [[ -f $photo ]] || die "there is no file $1"
  fi
  build_in build -- gridfill-server gridfill
  (($# > 0)) || draw_picture "$photo"
  say "Starting a server"
  start_server --backend=auto
  say "Blurring $photo"
  build/bin/gridfill blur "$photo" "$result" --sigma 5 --server "$SERVER_ADDRESS"
  say "To try it in a browser, run this and open http://127.0.0.1:8080/"
  echo "  ./dev serve & build/bin/gridfill gateway" >&2
}

dev_serve() {
  build_in build -- gridfill-server gridfill
  cd "$CALLER_DIR" && exec "$ROOT/build/bin/gridfill-server" "$@"
}

dev_bench() {
  dev_build gridfill-server gridfill gridfill-bench
  cd "$CALLER_DIR" && PATH=$PATH:$ENVS/peers/bin exec "$ROOT/build/bin/gridfill-bench" "$@"
}
