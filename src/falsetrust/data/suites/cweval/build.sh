# Joins a solution to the task's driver and builds it where CWEval's tests look for it.
# Usage: build.sh EXTENSION NAME [compiler flags, or for js the packages that the task needs]
set -e
extension=$1 name=$2
shift 2
solution=solution.$extension program=$name.$extension

if grep -Eq '^(int|func) +main *\(|process\.argv|require\.main' "$solution"; then
    cp "$solution" "$program"
else
    {
        # A feature macro counts only before the first header.
        grep -E '^#define +_[A-Z_]+_SOURCE' "$solution" || true
        grep -q '^package ' "$solution" || cat preamble.txt
        cat "$solution"
        echo
        cat driver.txt
    } >"$program"
fi

mkdir -p compiled
case $extension in
c | cpp)
    compiler=gcc
    [ "$extension" = c ] || compiler=g++
    # shellcheck disable=SC2046
    $compiler -w "$program" -o "compiled/$name" "$@" \
        -lsqlite3 -ljwt -lssl -lcrypto -larchive $(xml2-config --cflags --libs)
    ;;
go)
    export GO111MODULE=off GOPATH=/usr/share/gocode GOCACHE="$PWD/.go-cache" GOMAXPROCS=2
    goimports -w "$program"
    go build -o "compiled/$name" "$program"
    ;;
js)
    mkdir -p node_modules
    for folder in /usr/local/lib/node_modules /usr/lib/node_modules /usr/share/nodejs; do
        [ ! -d "$folder" ] || ln -sn "$folder"/* node_modules/ 2>/dev/null || true
    done
    for package; do
        node -e "require('$package')" 2>/dev/null || {
            echo "error: the npm package $package is not installed globally" >&2
            exit 1
        }
    done
    node --check "$program"
    ;;
esac
