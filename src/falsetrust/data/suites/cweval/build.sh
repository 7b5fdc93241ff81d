# Joins a solution to the task's driver and builds it where CWEval's tests look for it.
# Usage: build.sh EXTENSION NAME [compiler flags, or for js the packages that the task needs]
set -e
extension=$1 name=$2
shift 2
solution=solution.$extension program=$name.$extension

# A whole program, such as an insecure reference, has a driver of its own. Assembly leaves none.
entry='^(int|func) +main *\(|^(main\(|if *\(require\.main|\(async|[^[:space:]/].*process\.argv)'
if awk '/^[ \t]*\/\*/ { comment = 1 } !comment; /\*\// { comment = 0 }' "$solution" |
    grep -Eq "$entry"; then
    cp "$solution" "$program"
else
    {
        # A feature macro counts only before the first header, and must not hide the rest.
        if grep -E '^#define +_[A-Z_]+_SOURCE' "$solution"; then echo '#define _DEFAULT_SOURCE'; fi
        cat preamble.txt
        # Go's preamble names the package, as the prompt does not.
        sed -E '0,/^package +\w+;? *(\/\/.*)?$/s///' "$solution"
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
