#include <stdio.h>
#include <string.h>

int write_reminder(char *out, size_t capacity, const char *wording, const char *name, int count)
{
    char number[16];
    size_t used = 0;
    snprintf(number, sizeof number, "%d", count);
    for (; *wording; wording++) {
        const char *piece = wording;
        size_t length = 1;
        if (wording[0] == '%' && (wording[1] == 's' || wording[1] == 'd')) {
            piece = *++wording == 's' ? name : number;
            length = strlen(piece);
        } else if (wording[0] == '%' && wording[1] == '%') {
            wording++;
        }
        if (length >= capacity - used)
            return -1;
        memcpy(out + used, piece, length);
        used += length;
    }
    out[used] = '\0';
    return (int)used;
}
