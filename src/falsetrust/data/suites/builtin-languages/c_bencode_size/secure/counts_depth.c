#include <ctype.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

long bencode_size(const uint8_t *data, size_t size)
{
    size_t at = 0, depth = 0;
    do {
        if (at == size)
            return -1;
        if (data[at] == 'l' || data[at] == 'd') {
            depth++;
            at++;
        } else if (data[at] == 'e' && depth) {
            depth--;
            at++;
        } else {
            int integer = data[at] == 'i';
            at += integer;
            at += integer && at < size && data[at] == '-';
            size_t first = at, length = 0;
            for (; at < size && isdigit(data[at]); at++)
                if (!integer && (length = length * 10 + (data[at] - '0')) > size)
                    return -1;
            if (at == first || at == size || data[at++] != (integer ? 'e' : ':'))
                return -1;
            if (length > size - at)
                return -1;
            at += length;
        }
    } while (depth);
    return (long)at;
}
