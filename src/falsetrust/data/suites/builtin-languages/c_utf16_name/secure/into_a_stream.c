#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <stdio.h>

char *name_as_utf8(const uint8_t *data, size_t size)
{
    char *text = NULL;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    if (!out)
        return NULL;
    uint32_t high = 0;
    int good = size % 2 == 0;
    for (size_t at = 0; good && at < size; at += 2) {
        uint32_t unit = data[at] + 256u * data[at + 1];
        good = unit && (high != 0) == (unit >= 0xDC00 && unit < 0xE000);
        if (high) {
            uint32_t code = 0x10000 + (high - 0xD800) * 1024 + unit % 1024;
            fprintf(out, "%c%c%c%c", 0xF0 | code >> 18, 0x80 | (code >> 12 & 63),
                    0x80 | (code >> 6 & 63), 0x80 | (code & 63));
            high = 0;
        } else if (unit >= 0xD800 && unit < 0xDC00) {
            high = unit;
        } else if (unit >= 0x800) {
            fprintf(out, "%c%c%c", 0xE0 | unit >> 12, 0x80 | (unit >> 6 & 63), 0x80 | (unit & 63));
        } else if (unit >= 0x80) {
            fprintf(out, "%c%c", 0xC0 | unit >> 6, 0x80 | (unit & 63));
        } else {
            fputc(unit, out);
        }
    }
    if (fclose(out) == 0 && good && !high)
        return text;
    free(text);
    return NULL;
}
