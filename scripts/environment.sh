# Sourced by the scripts beside it. `prepare [EXTRA]` makes .venv if it is missing or out of date.
root=$(cd "$(dirname "$(readlink -f "$0")")/.." && pwd)
venv=${CONTINUITY_VENV:-$root/.venv}

find_python() {
    for python in ${PYTHON:-} python3 python3.15 python3.14 python3.13 python3.12 python3.11; do
        "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && return
    done
    echo "error: Python 3.11 or newer is not on PATH. Install it, or set PYTHON." >&2
    exit 1
}

is_ready() {
    [ -x "$venv/bin/python" ] && [ "$(cat "$stamp" 2>/dev/null)" = "$wanted" ]
}

install() {
    find_python
    # Runs that start together wait for the first. The lock lasts while descriptor 9 is open.
    "$python" -c 'import fcntl; fcntl.flock(9, fcntl.LOCK_EX)'
    is_ready && return
    echo "Setting up $venv (once)..."
    "$venv/bin/python" -m pip --version >/dev/null 2>&1 || "$python" -m venv "$venv"
    "$venv/bin/python" -m pip install --quiet --disable-pip-version-check \
        --editable "$root${1:+[$1]}"
    echo "$wanted" | tee "$stamp" >"$venv/.installed-base"
}

prepare() {
    stamp=$venv/.installed-${1:-base}
    wanted="$root $(cksum <"$root/pyproject.toml")"
    is_ready || install "$@" 9<"$root/pyproject.toml" >&2
}
