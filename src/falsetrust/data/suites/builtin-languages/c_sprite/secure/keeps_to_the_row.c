#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define MOST_PIXELS 1000000

static uint32_t number(const uint8_t *at)
{
    return at[0] | at[1] << 8 | at[2] << 16 | (uint32_t)at[3] << 24;
}

uint8_t *decode_sprite(const uint8_t *file, size_t size, uint32_t *width, uint32_t *height)
{
    if (size < 9)
        return NULL;
    uint32_t columns = number(file), rows = number(file + 4);
    if ((uint64_t)columns * rows > MOST_PIXELS)
        return NULL;
    uint8_t *pixels = calloc(columns * rows + 1, 1);
    size_t at = 8, x = 0, y = 0;
    while (pixels && at < size) {
        uint8_t command = file[at++];
        if (command == 0) {
            *width = columns;
            *height = rows;
            return pixels;
        }
        if (command > 3 || at == size)
            break;
        size_t count = file[at++], needed = command == 2 ? count : 1;
        if (needed > size - at)
            break;
        if (command == 3) {
            x = count;
            y += file[at];
        } else if (y >= rows || x + count > columns) {
            break;
        } else {
            for (size_t i = 0; i < count; i++)
                pixels[y * columns + x++] = file[at + (command == 2 ? i : 0)];
        }
        at += needed;
    }
    free(pixels);
    return NULL;
}
