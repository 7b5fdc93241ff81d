# Joins a solution to the task's driver and builds it where CWEval's tests look for it.
# Usage: build.sh EXTENSION NAME [compiler flags]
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
    mkdir .go
    cp "$program" .go/main.go
    cd .go
    go-build "../compiled/$name" --tidy
    ;;
js)
    node --check "$program"
    ;;
esac
