#include <ctype.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

long decode_key(const char *text, uint8_t *key, size_t capacity)
{
    static uint8_t values[256]; /* One more than each character's value. */
    for (int i = 0; !values['7'] && i < 32; i++) {
        int upper = i < 26 ? 'A' + i : '2' + i - 26;
        values[upper] = values[tolower(upper)] = i + 1;
    }
    size_t used = 0;
    unsigned bits = 0, held = 0;
    for (; *text; text++) {
        if (*text == ' ' || *text == '-')
            continue;
        unsigned value = values[(int)*text];
        if (!value)
            return -1;
        bits = bits << 5 | (value - 1);
        if ((held += 5) >= 8) {
            if (used == capacity)
                return -1;
            key[used++] = bits >> (held -= 8);
        }
    }
    return (long)used;
}
